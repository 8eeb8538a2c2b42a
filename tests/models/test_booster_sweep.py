"""For each objective and each way of saving a boosted model, rle gives the library's own prediction and class."""

from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rle_cli
from rle_cli.errors import UsageError

pytestmark = [pytest.mark.slow, pytest.mark.thorough]

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(160, 2)).round(3), columns=["a", "b c"])
SIGNAL = TABLE["a"].to_numpy() + RNG.normal(size=160)
QUERIES = np.arange(160) // 10
TARGETS = {
    "binary": (SIGNAL > 0).astype(int),
    "truth": SIGNAL > 0,
    "floats": (SIGNAL > 0).astype(float),
    "names": np.where(SIGNAL > 0, "yes", "no"),
    "chance": expit(SIGNAL),
    "classes": np.digitize(SIGNAL, [-0.7, 0.7]),
    "two labels": np.column_stack([SIGNAL > 0, TABLE["b c"] > -1]).astype(int),
    "labels": np.column_stack([SIGNAL > 0, SIGNAL < 1, TABLE["b c"] > 0]).astype(int),
    "number": np.exp(SIGNAL / 3),
    "numbers": np.column_stack([SIGNAL, TABLE["b c"]]),
}
TRAIN = slice(0, 100)
TEST = slice(100, None)
# From one end of the model's range to the other, so that each class leads somewhere.
ROWS = TABLE.sort_values("a").iloc[[5, 85, 155]].reset_index(drop=True)


def assert_explained_as(model, scores, classes=None, is_regressor=False):
    """`scores` is the library's own (rows, outputs) or (rows,), and `classes` what it predicts."""
    scores = np.reshape(scores, (len(ROWS), -1))
    results = rle_cli.Explainer(model, background=TABLE[:1]).explain(ROWS)
    assert len(results) == len(ROWS)
    for position, result in enumerate(results):
        own = scores[position]
        assert result.parts == ["a", "b c"]
        assert result.prediction == pytest.approx(own[result.target.index], rel=1e-5, abs=1e-6), model
        if is_regressor:  # its outputs do not compete, and the first is explained
            assert result.top_class.index == result.target.index == 0, model
        elif classes is None:
            assert own[result.top_class.index] == pytest.approx(own.max()), model
        else:
            assert result.top_class.label == str(np.ravel(classes)[position]), model


def pickled(model):
    joblib.dump(model, "model.joblib")
    return "model.joblib"


def saved(model, name, **options):
    model.save_model(name, **options)
    return name


def both_classes(chances):
    return np.column_stack([1 - chances, chances])


def fit_xgboost(kind, target, stops_early, **options):
    labels = TARGETS[target]
    fitting = {"eval_set": [(TABLE[TEST], labels[TEST])], "verbose": False}
    if kind is xgboost.XGBRanker:
        fitting |= {"qid": QUERIES[TRAIN], "eval_qid": [QUERIES[TEST]]}
    if stops_early:
        options |= {"n_estimators": 40, "early_stopping_rounds": 4, "learning_rate": 0.9}
    model = kind(**{"n_estimators": 3, "n_jobs": 1, "max_depth": 3} | options)
    model.fit(TABLE[TRAIN], labels[TRAIN], **fitting)
    if stops_early:
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    return model


XGBOOST = [
    (xgboost.XGBClassifier, "binary", False, {}),
    (xgboost.XGBClassifier, "binary", True, {}),
    (xgboost.XGBClassifier, "binary", True, {"booster": "dart", "rate_drop": 0.3}),
    (xgboost.XGBClassifier, "binary", False, {"booster": "gblinear", "max_depth": None}),
    (xgboost.XGBClassifier, "binary", False, {"objective": "binary:hinge"}),
    (xgboost.XGBClassifier, "binary", False, {"objective": "binary:logitraw"}),
    (xgboost.XGBClassifier, "classes", True, {}),
    (xgboost.XGBClassifier, "classes", False, {"objective": "multi:softmax"}),
    (xgboost.XGBClassifier, "two labels", False, {}),
    (xgboost.XGBClassifier, "labels", True, {}),
    (xgboost.XGBClassifier, "labels", False, {"multi_strategy": "multi_output_tree"}),
    (xgboost.XGBClassifier, "labels", False, {"objective": "binary:logitraw"}),
    (xgboost.XGBRFClassifier, "classes", False, {}),
    (xgboost.XGBRegressor, "number", True, {}),
    (xgboost.XGBRegressor, "numbers", True, {}),
    (xgboost.XGBRegressor, "chance", False, {"objective": "reg:logistic"}),
    (xgboost.XGBRegressor, "number", False, {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]}),
    *(
        (xgboost.XGBRegressor, "number", False, {"objective": objective})
        for objective in ("count:poisson", "reg:gamma", "reg:tweedie", "reg:absoluteerror", "survival:cox")
    ),
    (xgboost.XGBRanker, "binary", True, {}),
    (xgboost.XGBRanker, "classes", False, {"objective": "rank:pairwise"}),
]


def case_id(value):
    if isinstance(value, dict):
        return ",".join(str(getattr(option, "__name__", option)) for option in value.values())
    return getattr(value, "__name__", str(value))


@pytest.mark.parametrize(("kind", "target", "stops_early", "options"), XGBOOST, ids=case_id)
def test_xgboost(kind, target, stops_early, options):
    model = fit_xgboost(kind, target, stops_early, **options)
    is_classifier = hasattr(model, "predict_proba")
    objective = options.get("objective")

    def as_scores(predicted):
        """What `predict` of a Booster gives, as each class's probability."""
        if objective == "binary:logitraw":
            predicted = expit(predicted)
        return both_classes(predicted) if is_classifier and predicted.ndim == 1 else predicted

    scores = model.predict_proba(ROWS) if is_classifier else model.predict(ROWS)
    if objective == "binary:logitraw":
        scores = as_scores(model.predict(ROWS, output_margin=True))
    classes = model.predict(ROWS) if is_classifier and target in ("binary", "classes") else None
    for form in (pickled(model), saved(model, "model.json"), saved(model, "model.ubj")):
        assert_explained_as(form, scores, classes, is_regressor=not is_classifier)

    booster = model.get_booster()
    matrix = xgboost.DMatrix(ROWS)
    if objective == "multi:softmax":
        scores = softmax(booster.predict(matrix, output_margin=True), axis=1)
    else:
        scores = as_scores(booster.predict(matrix))
    assert_explained_as(pickled(booster), scores, is_regressor=not is_classifier)
    if not stops_early:
        assert_explained_as(saved(booster, "booster.json"), scores, is_regressor=not is_classifier)


def test_a_boosters_file_that_does_not_say_which_rounds_count_is_refused_and_both_remedies_work():
    model = fit_xgboost(xgboost.XGBRegressor, "number", stops_early=True)
    booster = model.get_booster()
    best_rounds = model.best_iteration + 1
    all_rounds = booster.num_boosted_rounds()
    with pytest.raises(UsageError, match=rf"booster\[:{best_rounds}\].* or booster\[:{all_rounds}\]"):
        assert_explained_as(saved(booster, "booster.json"), model.predict(ROWS))
    assert_explained_as(saved(booster[:best_rounds], "best.json"), model.predict(ROWS))
    assert_explained_as(saved(booster[:all_rounds], "all.json"), booster.predict(xgboost.DMatrix(ROWS)))


@pytest.mark.parametrize(
    "wrap", [lambda model: make_pipeline(StandardScaler(), model), lambda model: GridSearchCV(model, {}, cv=2)]
)
def test_several_labels_inside_a_pipeline_or_a_search(wrap):
    model = wrap(xgboost.XGBClassifier(n_estimators=3, n_jobs=1)).fit(TABLE, TARGETS["labels"])
    assert_explained_as(model, model.predict_proba(ROWS))


LIGHTGBM = [
    *((lightgbm.LGBMClassifier, target, False, {}) for target in ("binary", "truth", "floats", "names", "classes")),
    (lightgbm.LGBMClassifier, "binary", True, {}),
    (lightgbm.LGBMClassifier, "binary", False, {"boosting_type": "dart"}),
    (lightgbm.LGBMClassifier, "binary", False, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
    (lightgbm.LGBMClassifier, "binary", False, {"objective": "cross_entropy"}),
    (lightgbm.LGBMClassifier, "classes", False, {"objective": "multiclassova"}),
    (lightgbm.LGBMRegressor, "number", True, {}),
    (lightgbm.LGBMRegressor, "number", False, {"linear_tree": True}),
    *(
        (lightgbm.LGBMRegressor, "number", False, {"objective": objective})
        for objective in ("poisson", "gamma", "tweedie", "quantile")
    ),
    (lightgbm.LGBMRanker, "classes", False, {}),
]


@pytest.mark.parametrize(("kind", "target", "stops_early", "options"), LIGHTGBM, ids=case_id)
def test_lightgbm(kind, target, stops_early, options):
    labels = TARGETS[target]
    fitting = {"group": [10] * 10} if kind is lightgbm.LGBMRanker else {}
    if stops_early:
        options = options | {"n_estimators": 40, "learning_rate": 0.9}
        fitting = {"eval_set": [(TABLE[TEST], labels[TEST])], "callbacks": [lightgbm.early_stopping(4, verbose=False)]}
    model = kind(**{"n_estimators": 3, "n_jobs": 1, "verbose": -1, "min_child_samples": 5} | options)
    model.fit(TABLE[TRAIN], labels[TRAIN], **fitting)
    if kind is lightgbm.LGBMClassifier:
        scores = model.predict_proba(ROWS)
        assert_explained_as(pickled(model), scores, model.predict(ROWS))
    else:
        scores = model.predict(ROWS)
        assert_explained_as(pickled(model), scores)
    assert_explained_as(pickled(model.booster_), scores)
    assert_explained_as(saved(model.booster_, "model.txt"), scores)


def logistic_loss(labels, margins):
    chances = expit(margins)
    return chances - labels, chances * (1 - chances)


def test_lightgbm_with_the_users_own_objective_gives_its_margin():
    model = lightgbm.LGBMClassifier(objective=logistic_loss, n_estimators=3, n_jobs=1, verbose=-1)
    margins = model.fit(TABLE, TARGETS["binary"]).predict(ROWS, raw_score=True)
    assert_explained_as(model, np.column_stack([-margins, margins]))


def test_an_ensemble_that_takes_its_names_from_lightgbm_gets_the_true_ones():
    members = [("linear", LogisticRegression()), ("trees", lightgbm.LGBMClassifier(n_estimators=3, verbose=-1))]
    model = VotingClassifier(members, voting="soft").fit(TABLE, TARGETS["binary"])
    assert_explained_as(model, model.predict_proba(ROWS), model.predict(ROWS))


CATBOOST = [
    *((catboost.CatBoostClassifier, target, "Logloss") for target in ("binary", "truth", "floats", "names")),
    (catboost.CatBoostClassifier, "chance", "CrossEntropy"),
    (catboost.CatBoostClassifier, "classes", "MultiClass"),
    (catboost.CatBoostClassifier, "classes", "MultiClassOneVsAll"),
    (catboost.CatBoostClassifier, "two labels", "MultiLogloss"),
    (catboost.CatBoostClassifier, "labels", "MultiCrossEntropy"),
    *(
        (catboost.CatBoostRegressor, "number", loss)
        for loss in (
            "RMSE",
            "Poisson",
            "Tweedie:variance_power=1.5",
            "RMSEWithUncertainty",
            "MultiQuantile:alpha=0.1,0.9",
        )
    ),
    (catboost.CatBoostRegressor, "numbers", "MultiRMSE"),
    (catboost.CatBoostRanker, "classes", "YetiRank"),
]
QUIET = {"iterations": 4, "depth": 2, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


@pytest.mark.parametrize(("kind", "target", "loss"), CATBOOST, ids=case_id)
def test_catboost(kind, target, loss):
    fitting = {"group_id": QUERIES} if kind is catboost.CatBoostRanker else {}
    model = kind(loss_function=loss, **QUIET).fit(TABLE, TARGETS[target], **fitting)
    is_classifier = kind is catboost.CatBoostClassifier
    scores = model.predict_proba(ROWS) if is_classifier else model.predict(ROWS)
    classes = model.predict(ROWS) if is_classifier and "labels" not in target else None
    for form in (pickled(model), saved(model, "model.cbm"), saved(model, "model.json", format="json")):
        assert_explained_as(form, scores, classes, is_regressor=not is_classifier)


def test_catboost_keeps_its_threshold_and_its_best_round():
    labels = TARGETS["binary"]
    model = catboost.CatBoostClassifier(**QUIET | {"iterations": 40, "learning_rate": 0.9})
    model.fit(TABLE[TRAIN], labels[TRAIN], eval_set=(TABLE[TEST], labels[TEST]), early_stopping_rounds=4)
    model.set_probability_threshold(0.999)
    assert model.predict(ROWS).tolist() != model.predict_proba(ROWS).argmax(axis=1).tolist()
    for form in (pickled(model), saved(model, "model.cbm")):
        assert_explained_as(form, model.predict_proba(ROWS), model.predict(ROWS))


def test_catboosts_plain_class():
    model = catboost.CatBoost(QUIET | {"loss_function": "Logloss"}).fit(TABLE, TARGETS["names"])
    assert_explained_as(pickled(model), model.predict(ROWS, "Probability"), model.predict(ROWS, "Class"))
    model = catboost.CatBoost(QUIET | {"loss_function": "Poisson"}).fit(TABLE, TARGETS["number"])
    assert_explained_as(pickled(model), model.predict(ROWS))


@pytest.mark.parametrize("read_as", [int, str])
@pytest.mark.parametrize("options", [{}, {"one_hot_max_size": 9}])
def test_catboost_gets_a_padded_code_as_it_was_in_training(read_as, options):
    Path("rows.csv").write_text("kind,area\n" + "".join(f"{code:03},0\n" for code in [20, 62, 125] * 20))
    table = pd.read_csv("rows.csv", dtype={"kind": read_as})
    model = catboost.CatBoostRegressor(cat_features=["kind"], **QUIET | options | {"iterations": 30})
    model.fit(table, [9, -7, 1] * 20)
    results = rle_cli.Explainer(saved(model, "model.cbm"), rows="1-3").explain("rows.csv")
    assert model.predict(table[:2]).tolist() != model.predict(table[:2].assign(kind="unseen")).tolist()
    assert [result.prediction for result in results] == pytest.approx(model.predict(table[:3]))
