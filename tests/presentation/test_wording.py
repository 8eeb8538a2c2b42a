"""Sentences at their edges."""

import pandas as pd

import rle_cli


def test_a_row_of_one_column_is_not_told_in_the_plural():
    def classify(rows):
        return [[0.1, 0.9] if age > 40 else [0.9, 0.1] for age in rows["age"]]

    rows = pd.DataFrame({"age": [70, 20, 25, 30]})
    summary = rle_cli.explain(rows[:1], classify, background=rows[1:]).summary
    assert summary.endswith("there is only one column to keep.")
