"""Sentences at their edges."""

from pathlib import Path

import pandas as pd

import rle_cli
from rle_cli.presentation.wording.checks import check_text
from rle_cli.results.format1 import Record
from rle_cli.results.format1.reading import from_record


def test_a_row_of_one_column_is_not_told_in_the_plural():
    def classify(rows):
        return [[0.1, 0.9] if age > 40 else [0.9, 0.1] for age in rows["age"]]

    rows = pd.DataFrame({"age": [70, 20, 25, 30]})
    rle_cli.explain(rows[:1], classify, background=rows[1:], out="out")
    (path,) = Path("out").glob("*/explanation.json")
    explanation = from_record(Record.model_validate_json(path.read_text()))
    assert check_text(explanation, explanation.checks[1]) == "there is only one column to keep"
