"""Shapley values from a copy of a model's trees, against enumeration of the model itself and against shap."""

import os
import subprocess
import sys

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import rle_cli
from rle_cli.errors import RleError
from rle_cli.methods.shapley.tuning import TUNING

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.normal(size=(400, 7)).round(1), columns=list("abcdefg"))
AMOUNT = NUMBERS["a"] * NUMBERS["b"] * NUMBERS["c"] + np.sin(NUMBERS.sum(axis=1)) + NUMBERS["d"]
GAPS = NUMBERS.mask(RNG.random(NUMBERS.shape) < 0.15)
JOBS = pd.Series(RNG.choice(list("uvwxyz"), 400))
JOBS[:9] = list("zuvwuvwxx")  # no reference has the row's job
WORDS = GAPS.drop(columns="g").assign(job=JOBS)
CATEGORIES = WORDS.astype({"job": "category"})
WITH_JOB = AMOUNT + 2 * JOBS.isin(["v", "z"]) * NUMBERS["b"] + (JOBS == "z")
YES, THREE = (WITH_JOB > 0).astype(int), np.digitize(WITH_JOB, [-0.5, 0.8])
XGB = {"n_estimators": 8, "n_jobs": 1}
LGB = {"n_estimators": 8, "n_jobs": 1, "verbose": -1, "min_child_samples": 3, "min_data_per_group": 5}
CAT = {"iterations": 8, "depth": 4, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LOG_ODDS = {"scale": "log-odds"}


def one_hot(model, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["job"]), remainder=numbers, **options), model)


def compare(model, table, **options):
    """By every coalition of the model itself, and with too few calls for that."""
    exact, found = (
        rle_cli.explain(table[:1], model, background=table[1:9], permutations=budget, **options)
        for budget in (2000, 200)
    )
    assert exact.algorithm == "enumeration"
    assert found.model_calls <= 200
    return exact, found


CASES = {
    "forest": (ensemble.RandomForestClassifier(5, random_state=0), GAPS, THREE, {}),
    "forest on log-odds": (ensemble.ExtraTreesClassifier(5, min_samples_leaf=9), NUMBERS, YES, LOG_ODDS),
    "forest of two outputs": (ensemble.RandomForestRegressor(3), NUMBERS, np.c_[AMOUNT, -AMOUNT], {"target": "1"}),
    "boosting": (ensemble.GradientBoostingClassifier(n_estimators=8), NUMBERS, YES, LOG_ODDS),
    "boosting, three classes": (ensemble.GradientBoostingClassifier(n_estimators=5), NUMBERS, THREE, LOG_ODDS),
    "histograms": (ensemble.HistGradientBoostingClassifier(max_iter=8), CATEGORIES, YES, {}),
    "xgboost": (xgboost.XGBClassifier(**XGB), GAPS, YES, LOG_ODDS | {"target": "0"}),
    "xgboost, dart": (xgboost.XGBClassifier(**XGB, booster="dart", rate_drop=0.5, missing=0.1), NUMBERS, YES, {}),
    "xgboost, categories": (xgboost.XGBClassifier(**XGB, enable_categorical=True), CATEGORIES, THREE, {"against": "1"}),
    "xgboost, sparse": (one_hot(xgboost.XGBClassifier(**XGB), sparse_threshold=1), WORDS, YES, LOG_ODDS),
    "lightgbm, categories": (lightgbm.LGBMClassifier(**LGB, sigmoid=0.7), CATEGORIES, YES, LOG_ODDS),
    "lightgbm, poisson": (lightgbm.LGBMRegressor(**LGB, objective="poisson"), GAPS, AMOUNT.abs(), {}),
    "lightgbm, zeros": (lightgbm.LGBMClassifier(**LGB, zero_as_missing=True), NUMBERS.round(), THREE, {}),
    "catboost, categories": (catboost.CatBoostClassifier(**CAT, cat_features=["job"]), WORDS, YES, LOG_ODDS),
    "catboost, depthwise": (catboost.CatBoostClassifier(**CAT, grow_policy="Depthwise"), GAPS, THREE, {}),
    "one-hot": (one_hot(ensemble.GradientBoostingClassifier(n_estimators=20)), WORDS, YES, LOG_ODDS),
    "a search": (GridSearchCV(one_hot(lightgbm.LGBMClassifier(**LGB)), {}, cv=2), WORDS, YES, {}),
    "a group": (xgboost.XGBClassifier(**XGB), NUMBERS, YES, LOG_ODDS | {"group": "x=a,b"}),
    "a fixed column": (one_hot(xgboost.XGBRegressor(**XGB)), WORDS, WITH_JOB, {"fixed": "b"}),
}


@pytest.mark.parametrize("case", CASES)
def test_values_and_pairs_are_those_of_every_coalition(case):
    model, table, labels, options = CASES[case]
    exact, found = compare(model.fit(table, labels), table, **options)
    assert (found.algorithm, found.exact, any(found.stderr)) == ("trees", True, False)
    assert found.attributions == pytest.approx(exact.attributions, abs=1e-5)
    assert np.array(found.relations) == pytest.approx(np.array(exact.relations), abs=1e-5)
    assert (found.baseline, found.output) == pytest.approx((exact.baseline, exact.output), abs=1e-5)


def test_the_copy_gives_way_where_it_is_not_the_model():
    class Shifted(ensemble.RandomForestRegressor):
        def predict(self, rows):  # no reference has both, so only the mixtures can show it
            return super().predict(rows) + ((rows["a"] == NUMBERS["a"][0]) & (rows["b"] != NUMBERS["b"][0]))

    def with_product(rows):
        return rows.assign(a=rows["a"] * rows["b"])

    forest = ensemble.RandomForestRegressor(3, random_state=0)
    for model in (Shifted(3), make_pipeline(PCA(), forest), make_pipeline(FunctionTransformer(with_product), forest)):
        _, found = compare(model.fit(NUMBERS, AMOUNT), NUMBERS)
        assert not found.exact
    exact, found = compare(model, NUMBERS, group="ab=a,b")  # now the product is of one part
    assert (found.algorithm, found.attributions) == ("trees", pytest.approx(exact.attributions))


@pytest.mark.slow
def test_log_odds_equal_tree_explainers_where_the_probability_is_saturated():
    import shap

    labels = (NUMBERS["a"] + NUMBERS["b"] > 0).astype(int)
    model = xgboost.XGBClassifier(n_estimators=60, learning_rate=1, reg_lambda=0, min_child_weight=0, n_jobs=1)
    model.fit(NUMBERS, labels)
    rows = NUMBERS.iloc[np.argsort(-model.predict(NUMBERS, output_margin=True))[:1]]
    background = NUMBERS[:100] + 0.013  # shap sends a value that equals a threshold the other way
    rows = rows + 0.013
    found = rle_cli.explain(rows, model, background=background, scale="log-odds")
    (margin,) = model.predict(rows, output_margin=True)
    assert margin > 12
    assert found.attributions == pytest.approx(shap.TreeExplainer(model, background).shap_values(rows)[0], abs=1e-5)
    assert [found.output, found.baseline + sum(found.attributions)] == pytest.approx([margin, margin], abs=1e-4)


def test_a_probability_on_many_columns_is_sampled_from_the_copy_with_honest_errors(monkeypatch):
    model = lightgbm.LGBMClassifier(**LGB | {"learning_rate": 0.5, "num_leaves": 8}).fit(NUMBERS, YES)
    explainer = rle_cli.Explainer(model, background=NUMBERS[10:80], permutations=1000)
    exact = explainer.explain(NUMBERS[:3])
    monkeypatch.setitem(vars(TUNING), "most_tree_margins", 0)
    sampled = explainer.explain(NUMBERS[:3])
    assert {(one.algorithm, one.exact) for one in sampled} == {("tree-walks", False)}
    misses = np.subtract([one.attributions for one in sampled], [one.attributions for one in exact])
    assert 0.6 < np.sqrt(np.mean((misses / [one.stderr for one in sampled]) ** 2)) < 1.4


@pytest.mark.parametrize(
    ("model", "labels", "options"),
    [
        (ensemble.RandomForestRegressor(2), AMOUNT, LOG_ODDS),
        (ensemble.RandomForestClassifier(2), THREE, {"scale": "probability", "against": "1"}),
    ],
)
def test_a_scale_that_cannot_apply_is_refused(model, labels, options):
    with pytest.raises(RleError, match="does not apply"):
        rle_cli.explain(NUMBERS[:1], model.fit(NUMBERS, labels), background=NUMBERS[:3], **options)


@pytest.mark.thorough
def test_the_compiled_loops_give_the_same_answers():
    """The other tests run with numba switched off."""
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not compiled and not tree_explainers"]
    ran = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "0"}, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-2000:]
