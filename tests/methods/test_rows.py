"""What only a table's rows get: groups of columns, and usual values."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import rle_cli
from rle_cli.errors import RleError

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(200, 9)), columns=list("abcdefghi"))
ONE_HOT = pd.get_dummies(
    pd.DataFrame({"size": range(9), "colour": ["blue", "red", "red"] * 2 + ["green"] * 3}), dtype=int
)
COLOUR = "colour=colour_red, colour_green,Colour_blue"


def test_a_group_is_one_part_and_is_never_torn():
    def model(rows):
        assert (rows.filter(like="colour").sum(axis=1) == 1).all()
        return rows["size"] + 9 * rows["colour_blue"] - 3 * rows["colour_green"]

    found = rle_cli.explain(ONE_HOT[:1], model, background=ONE_HOT, group=COLOUR)
    assert (found.parts, found.values) == (["size", "colour"], ["0", "colour_blue"])
    assert found.attributions == pytest.approx([-4, 9 - (2 * 9 - 3 * 3) / 9])


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["colour"], "a name and its columns"),
        (["x=size,colour_rde"], "Did you mean 'colour_red'"),
        (["x=size", "y=size,colour_red"], "in both 'x' and 'y'"),
        (["x=size", "x=colour_red"], "twice"),
        (["size=colour_red,colour_blue"], "name of another column"),
    ],
)
def test_a_wrong_group_is_refused_by_name(groups, message):
    with pytest.raises(RleError, match=message):
        rle_cli.explain(ONE_HOT[:1], lambda rows: rows["size"], background=ONE_HOT, group=groups)


def test_the_fewest_columns_at_usual_values_change_the_class():
    background = pd.DataFrame({"debt": [0, 1, 2, 3, 90], "job": list("xyyzy"), "age": [30.5, 40.5, np.nan, 50.5, 60.5]})

    def model(rows):
        margin = (rows["debt"] > 5) * 2.0 + (rows["job"] == "z") * 2.0 + (rows["age"] < 35) * 0.5 - 1
        return np.column_stack([0 * margin, margin])

    row = pd.DataFrame({"debt": [9], "job": ["z"], "age": [20.5]})
    found = rle_cli.explain(row, model, background=background, scores="logits")
    removal = found.checks[0]
    assert (removal.members, removal.values, removal.top_class.index) == ([0, 1], ["2", "y", "20.5"], 0)
    assert removal.prediction == pytest.approx(1 / (1 + np.exp(0.5)))
    assert "With “debt” at 3 instead of 9 and “job” at" in found.summary


def test_a_check_goes_by_the_estimators_own_threshold():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.9).fit(TABLE[["a", "b"]], TABLE["a"] > -0.25)
    found = rle_cli.explain(pd.DataFrame({"a": [2.0], "b": [0.0]}), model, background=TABLE[["a", "b"]])
    removal = found.checks[0]
    assert (removal.found, removal.members, removal.top_class.label) == (True, [0], "False")
    assert removal.prediction > 0.5
