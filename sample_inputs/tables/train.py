"""Fit the example model of bicycle rentals, and save it beside this file."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

folder = Path(__file__).parent
table = pd.read_csv(folder / "train.csv")
columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["day", "sky"]), remainder=SimpleImputer())
model = make_pipeline(columns, GradientBoostingRegressor(random_state=0))
joblib.dump(model.fit(table.drop(columns="rentals"), table["rentals"]), folder / "model.joblib")
