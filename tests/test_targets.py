"""Models without classes are not told as classifiers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

import rle_cli


@pytest.mark.parametrize(("target", "column"), [(None, 0), ("1", 1)])
def test_a_regressor_with_two_outputs_explains_the_same_one_for_every_row(target, column):
    rows = pd.DataFrame({"a": [3.0, -3.0, 1.0], "b": [0.0, 1.0, 5.0]})
    model = LinearRegression().fit(rows, np.column_stack([rows["a"], rows["b"]]))
    run = rle_cli.Explainer(model, target=target).explain(rows)
    assert [result.prediction for result in run] == pytest.approx(model.predict(rows)[:, column])
    for result in run:
        assert (result.target.label, result.top_class) == (f"output {column}", result.target)
        assert {check.edit for check in result.checks} == {"change"}
        assert "answer" not in result.summary


@pytest.mark.parametrize(
    ("text", "logit", "said"),
    [
        ("so very good", 2, "Without “good” the score falls below 50% (12%)"),
        ("good but bad", -3, "Without “bad” the score rises above 50% (88%)"),
    ],
)
def test_one_probability_is_said_to_cross_a_half(text, logit, said):
    def relevance(texts):
        return [4 * ("good" in text) - 5 * ("bad" in text) - 2 for text in texts]

    result = rle_cli.explain(text, relevance, scores="logits")
    assert result.prediction == pytest.approx(expit(logit))
    assert said in result.summary
    assert "answer" not in result.summary
