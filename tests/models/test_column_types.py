"""A cell reaches the model as it did in training, whatever it looks like in a file."""

import sys
from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

import rle_cli

pytestmark = [pytest.mark.slow, pytest.mark.thorough]

CATEGORIES = {
    "codes": ["04109", "01067", "7"],
    "spaced": [" Private", " Self-emp", " ?"],
    "like missing": ["NA", "None", "null", "x"],
    "like dates": ["2024-01-01", "2024-02-01"],
    "like truth": ["True", "False", "TRUE"],
    "like numbers": ["1.0", "1", "1e3", "1,5"],
    "quoted": ['a "b"', "c,d", "e;f", "g\nh"],
    "with gaps": ["red", "blue", np.nan],
    "with none": ["red", "03", None],
    "whole": [3, 70, 900],
    "truth": [True, False],
    "truth with gaps": [True, False, np.nan],
    "fractions": [0.5, 2.0, np.nan],
    "days": list(pd.date_range("2024-01-01", periods=3)),
}
GAPLESS = [kind for kind, values in CATEGORIES.items() if not pd.isna(values).any() and kind != "days"]


def random_frame(rng, kinds):
    """Three columns of categories and two of numbers, in a random order, and classes that depend on all."""
    columns = {"size": rng.normal(size=120), "count": rng.integers(-5, 2000, 120)}
    signal = columns["size"].copy()
    for kind in rng.choice(kinds, 3, replace=False).tolist():
        picks = rng.integers(len(CATEGORIES[kind]), size=120)
        cells = pd.Series([CATEGORIES[kind][pick] for pick in picks], dtype=object)
        columns[kind] = cells if kind == "with none" else cells.infer_objects()
        signal += 2 * rng.permutation(len(CATEGORIES[kind]))[picks]
    return pd.DataFrame(columns)[rng.permutation(list(columns))], (signal > np.median(signal)).astype(int)


def unchanged(frame):
    return frame


def pipeline_for(frame, rng):
    def encoder(name):
        last = (
            OneHotEncoder(handle_unknown="ignore") if rng.random() < 0.7 else OrdinalEncoder(encoded_missing_value=-1)
        )
        imputed = name in ("with gaps", "codes", "like missing") and rng.random() < 0.7
        return make_pipeline(SimpleImputer(strategy="most_frequent"), last) if imputed else last

    branches = [(encoder(name), [name]) for name in frame if name in CATEGORIES]
    model = make_pipeline(
        make_column_transformer(*branches, remainder="passthrough"), LogisticRegression(solver="liblinear")
    )
    return [
        model,
        GridSearchCV(model, {"logisticregression__C": [1]}, cv=2),
        CalibratedClassifierCV(model, cv=2),
        make_pipeline(FunctionTransformer(unchanged), model),
    ][rng.integers(4)]


def explained(rle, frame, model="model.joblib", suffix="csv", *more):
    for name, rows in (("rows", frame[:4]), ("train", frame[4:10])):
        rows.to_csv(f"{name}.csv", index=False) if suffix == "csv" else rows.to_parquet(f"{name}.parquet")
    files = (f"rows.{suffix}", "--background", f"train.{suffix}")
    ran = rle("explain", *files, "--model", model, "--no-pictures", "--json", *more)
    assert ran.status == 0, ran.err
    return ran.records


def assert_own(records, chances):
    """The rows' predictions, and the baseline, which shows that the background was typed right too."""
    assert [record["prediction"] for record in records] == pytest.approx(chances[:4], abs=1e-6)
    assert records[0]["baseline"] == pytest.approx(chances[4:10].mean(), abs=1e-6)
    assert [record["warnings"] for record in records] == [[]] * 4


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("seed", range(30))
def test_any_frame_gives_the_pipelines_own_predictions(rle, seed, suffix):
    rng = np.random.default_rng(seed)
    frame, classes = random_frame(rng, list(CATEGORIES))
    model = pipeline_for(frame, rng).fit(frame, classes)
    joblib.dump(model, "model.joblib")
    assert_own(explained(rle, frame, "model.joblib", suffix, "--target", 1), model.predict_proba(frame)[:, 1])


def saved_boosters(library, frame, classes):
    """Each way of saving one model, and its own chances of class 1."""
    if library == "catboost":
        names = [name for name in frame if name in CATEGORIES]
        model = catboost.CatBoostClassifier(9, verbose=0, cat_features=names, allow_writing_files=False)
    elif library == "lightgbm":
        model = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1, min_child_samples=3, min_data_per_group=3)
    elif library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=9, enable_categorical=True, n_jobs=1)
    else:
        model = HistGradientBoostingClassifier(max_iter=9, min_samples_leaf=3)
    joblib.dump(model.fit(frame, classes), "model.joblib")
    if library == "sklearn":
        return ["model.joblib"], model.predict_proba(frame)[:, 1]
    booster = model.booster_ if library == "lightgbm" else model.get_booster() if library == "xgboost" else model
    joblib.dump(booster, "booster.pkl")
    native = {"catboost": ["m.cbm"], "lightgbm": ["m.txt"], "xgboost": ["m.json", "m.ubj"]}[library]
    booster.save_model(native[0])
    for name in native[1:]:
        model.save_model(name)
    return ["model.joblib", "booster.pkl", *native], model.predict_proba(frame)[:, 1]


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost", "sklearn"])
@pytest.mark.parametrize("seed", range(4))
def test_boosted_trees_with_categories_load_however_they_were_saved(rle, library, seed):
    frame, classes = random_frame(np.random.default_rng(seed), [kind for kind in GAPLESS if kind != "truth"])
    names = [name for name in frame if name in CATEGORIES]
    frame = frame.astype({name: pd.CategoricalDtype(ordered=name == names[seed % 3] and seed > 0) for name in names})
    files, chances = saved_boosters(library, frame, classes)
    for file in files:
        records = explained(rle, frame.iloc[:, ::-1], file, "csv", "--target", 1)
        for record in records:  # CatBoost keeps no categories, so the short background stands in for them
            record["warnings"] = [warning for warning in record["warnings"] if "background lacks" not in warning]
        assert_own(records, chances)


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softmax", "reg:squarederror"])
def test_a_booster_gives_the_number_that_its_predict_gives(rle, objective):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    is_multi, matrix = objective.startswith("multi"), xgboost.DMatrix(frame, frame["a"] > 0)
    booster = xgboost.train({"objective": objective} | ({"num_class": 3} if is_multi else {}), matrix, 3)
    booster.save_model("m.json")
    found = [r["top_class"]["index"] if is_multi else r["prediction"] for r in explained(rle, frame, "m.json")]
    assert found == pytest.approx(booster.predict(matrix)[:4])


def test_a_missing_library_is_named(rle, monkeypatch):
    Path("m.txt").write_text("tree\nversion=v4\n")
    Path("rows.csv").write_text("a\n1\n2\n")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    ran = rle("explain", "rows.csv", "--model", "m.txt")
    assert (ran.status, "needs the package 'lightgbm'" in ran.err) == (2, True)


def month(frame):
    return frame["day"].dt.month.to_frame()


def test_dates_reach_a_model_that_wants_them(rle):
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40, freq="9D"), "size": np.arange(40) % 7})
    columns = make_column_transformer((FunctionTransformer(month), ["day"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression()).fit(frame, frame.index > 20)
    joblib.dump(model, "model.joblib")
    records = explained(rle, frame)
    assert [record["prediction"] for record in records] == pytest.approx(model.predict_proba(frame[:4]).max(axis=1))
    assert "'day' as text, so it was given dates" in records[0]["warnings"][0]


def test_a_value_that_the_model_has_never_seen_is_named_for_its_row_alone(rle):
    frame = pd.DataFrame({"zip": ["04109", "01067"] * 5, "size": range(10)})
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["zip"]), remainder="passthrough")
    joblib.dump(make_pipeline(columns, LogisticRegression()).fit(frame, [0, 1] * 5), "model.joblib")
    frame.loc[2, "zip"] = "4109"
    warned = [record["warnings"] for record in explained(rle, frame)]
    assert [len(warnings) for warnings in warned] == [0, 0, 1, 0]
    assert "'4109' in column 'zip', which the model has never seen. Did you mean '04109'" in warned[2][0]


def test_a_file_with_no_header_keeps_its_first_row(rle):
    rows = np.array([[0.5, 0], [0, 0], [2, 1], [-1, 1]])
    model = LogisticRegression().fit(rows, [0, 1, 1, 0])
    joblib.dump(model, "model.joblib")
    np.savetxt("rows.csv", rows, delimiter=",", fmt="%g")
    records = rle("explain", "rows.csv", "--model", "model.joblib", "--target", 1, "--no-pictures", "--json").records
    assert [record["prediction"] for record in records] == pytest.approx(model.predict_proba(rows)[:, 1])
    assert "read as data" in records[0]["warnings"][0]


@pytest.mark.parametrize(
    "wrap", [lambda model: GridSearchCV(model, {}, cv=2), lambda m: CalibratedClassifierCV(m, cv=2)]
)
def test_a_search_or_calibrator_around_a_text_pipeline_takes_text(wrap):
    model = wrap(make_pipeline(TfidfVectorizer(), LogisticRegression())).fit(["good film", "bad film"] * 4, [1, 0] * 4)
    found = rle_cli.explain("good film", model, method="ime")
    assert found.prediction == pytest.approx(model.predict_proba(["good film"]).max())
