import csv
import importlib
import sys
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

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
    assert "“a”: mean size 5; on average −4 at 1, +6 at 6." in ran.err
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


@pytest.mark.parametrize("codes", [["020", "060", "120"], ["020", "060", ""], ["1.50", "2.00", "7"], ["TRUE", "FALSE"]])
def test_a_code_that_was_read_as_a_number_and_made_a_string_gets_its_category(rle, codes):
    Path("rows.csv").write_text("kind,area\n" + "".join(f"{code},{area}\n" for area, code in enumerate(codes * 2)))
    table = pd.read_csv("rows.csv")
    table["kind"] = table["kind"].map(str)
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]), remainder="passthrough")
    model = make_pipeline(columns, LinearRegression()).fit(table, pd.factorize(table["kind"])[0] ** 2)
    joblib.dump(model, "model.joblib")
    records = rle(*EXPLAIN).records
    assert [record["prediction"] for record in records] == pytest.approx(model.predict(table), abs=1e-9)
    assert not any("unseen-category" in record["warning_codes"] for record in records)


OWN_STEP = """
def add_ratio(rows):
    rows["a"] = rows["a"] / rows["b"]
    return rows
"""
NUMBERS = pd.DataFrame({"a": [1.0, 2.0, 4.0], "b": [3.0, 1.0, 2.0]})


def test_the_users_own_module_is_found_beside_the_model_and_may_change_its_input(rle, monkeypatch):
    Path("models").mkdir()
    Path("models/own_step.py").write_text(OWN_STEP)
    monkeypatch.syspath_prepend(Path("models").resolve())
    step = FunctionTransformer(importlib.import_module("own_step").add_ratio)
    model = make_pipeline(step, StandardScaler(copy=False), LogisticRegression()).fit(NUMBERS.copy(), [0, 1, 1])
    joblib.dump(model, "models/m.joblib")
    del sys.path[0], sys.modules["own_step"]

    NUMBERS.to_csv("rows.csv", index=False)
    records = rle("explain", "rows.csv", "--model", "models/m.joblib", "--target", 1, "--no-pictures", "--json").records
    assert [record["prediction"] for record in records] == pytest.approx(model.predict_proba(NUMBERS.copy())[:, 1])
    assert [record["top_class"]["index"] for record in records] == model.predict(NUMBERS.copy()).tolist()
    assert not any("random-model" in record["warning_codes"] for record in records)


def test_code_from_the_training_script_is_named(rle):
    Path("model.joblib").write_bytes(b"c__main__\nRatio\n.")
    NUMBERS.to_csv("rows.csv", index=False)
    ran = rle(*EXPLAIN)
    assert ran.status == 2
    assert "move that code to a module" in ran.err


def test_another_version_of_scikit_learn_is_in_the_record(rle, monkeypatch, recwarn):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "1.5.2")
        joblib.dump(make_pipeline(StandardScaler(), LinearRegression()).fit(NUMBERS, [0, 1, 3]), "model.joblib")
    NUMBERS.to_csv("rows.csv", index=False)
    record = rle(*EXPLAIN, "--rows", 1).record
    assert record["warning_codes"] == ["background", "model-version"]
    assert "saved by scikit-learn 1.5.2" in record["warnings"][1]
    assert not any("1.5.2" in str(warning.message) for warning in recwarn)


RNG = np.random.default_rng(0)
WIDE = pd.DataFrame(RNG.normal(size=(17_000, 8)), columns=list("abcdefgh"))


def test_a_tree_of_any_size_has_exact_values():
    model = DecisionTreeRegressor(splitter="random", random_state=0).fit(WIDE, WIDE.sum(axis=1))
    assert model.tree_.node_count > 2**15
    exact, found = (rle_cli.explain(WIDE[:1], model, background=WIDE[1:7], permutations=n) for n in (4000, 400))
    assert (exact.algorithm, found.algorithm) == ("enumeration", "trees")
    assert found.attributions == pytest.approx(exact.attributions)


def test_a_lightgbm_models_parts_are_named_as_in_the_file(rle):
    table = pd.DataFrame({"zip code": [0, 1] * 20, "monthly_pay": range(40)})
    model = lightgbm.LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1).fit(table, table["zip code"])
    joblib.dump(model, "model.joblib")
    table[:2].to_csv("rows.csv", index=False)
    records = rle(*EXPLAIN).records
    assert records[0]["parts"] == ["zip code", "monthly_pay"]
    assert [record["prediction"] for record in records] == pytest.approx(model.predict(table[:2]))
