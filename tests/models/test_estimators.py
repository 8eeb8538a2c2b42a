import csv
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import rle_cli
from tests.support import ROOT, toy

TRAIN = ROOT / "sample_inputs/tables/train.csv"
TABLE = pd.read_csv(TRAIN)
FEATURES = TABLE.drop(columns="rentals")
BUSY = np.where(TABLE["rentals"] > 120, "busy", "quiet")
EXPLAIN = ("explain", "rows.csv", "--model", "model.joblib", "--no-pictures", "--json")


def fitted(last_step, target):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        remainder=SimpleImputer(),
    )
    model = make_pipeline(columns, last_step).fit(FEATURES, target)
    joblib.dump(model, "model.joblib")
    return model


def test_a_pipeline_gets_categories_and_empty_cells_by_name(rle):
    model = fitted(LogisticRegression(max_iter=2000), BUSY)
    rows = FEATURES[:3].assign(wind=[np.nan, 5, 7], sky=["rain", np.nan, "clear"])
    rows.iloc[:, ::-1].rename(columns=str.upper).assign(id=[7, 8, 9]).to_csv(
        "rows.csv", index=False, sep=";", decimal=","
    )
    records = rle(*EXPLAIN, "--background", TRAIN, "--target", "busy").records
    assert [record["prediction"] for record in records] == pytest.approx(model.predict_proba(rows)[:, 0])
    for record in records:
        assert record["parts"] == list(FEATURES)
        assert record["baseline"] == pytest.approx(model.predict_proba(FEATURES)[:, 0].mean())
        assert record["baseline"] + sum(record["attributions"]) == pytest.approx(record["prediction"])


def test_many_rows_get_one_table_and_one_plot(rle):
    Path("rows.csv").write_text("a,b\n1,10\n2,20\n6,0\n")
    ran = rle("explain", "rows.csv", *toy("linear"), "--rows", "1,3")
    assert ran.err.count("own rows serve as the background") == 1
    (table,) = Path("rle-out").glob("rows_summary_*.csv")
    assert table.with_suffix(".png").exists()
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header == ["row", "target", "prediction", "baseline", "a", "b"]
    assert np.array([[float(cell) for cell in row[2:]] for row in rows]) == pytest.approx(
        np.array([[-8, -4, -4, 0], [12, -4, 6, 10]])
    )


def test_a_classifier_without_probabilities_is_explained_by_its_margin():
    model = fitted(LinearSVC(), BUSY)
    found = rle_cli.explain(FEATURES.iloc[0], model, background=FEATURES[:20], target="quiet")
    assert (found.scale, found.prediction) == ("raw", pytest.approx(model.decision_function(FEATURES[:1])[0]))


def test_pandas_categories_reach_the_model():
    table = FEATURES.astype({"day": "category", "sky": "category"})
    model = HistGradientBoostingClassifier(max_iter=5).fit(table, BUSY)
    assert rle_cli.explain(table[:1], model, background=table[:9]).prediction == pytest.approx(
        model.predict_proba(table[:1]).max()
    )


def test_a_text_pipeline_explains_text():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(["good film", "bad film"], ["up", "down"])
    found = rle_cli.explain("a good film", model, method="ime")
    assert (found.target.label, np.argmax(found.attributions)) == ("up", 1)


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (
            lambda: FEATURES[:2].rename(columns={"wind": "winds"}).to_csv("rows.csv"),
            2,
            "no column 'wind'; add or rename it. Did you mean 'winds'",
        ),
        (lambda: FEATURES[:2].assign(hour=["8", "noon"]).to_csv("rows.csv"), 1, "rows.csv#2: 'hour' is 'noon'"),
        (lambda: joblib.dump({"model": 1}, "model.joblib"), 2, "holds a dict"),
        (lambda: joblib.dump(LinearRegression(), "model.joblib"), 2, "not fitted"),
        (
            lambda: joblib.dump(LinearRegression().fit(np.eye(3), [1, 2, 3]), "model.joblib"),
            2,
            "5 columns, but the model takes 3",
        ),
    ],
)
def test_a_mismatch_says_what_to_change(rle, change, status, message):
    fitted(LinearRegression(), TABLE["rentals"])
    FEATURES[:2].to_csv("rows.csv", index=False)
    change()
    ran = rle(*EXPLAIN, "--background", TRAIN)
    assert (ran.status, message in ran.err) == (status, True), ran.err
