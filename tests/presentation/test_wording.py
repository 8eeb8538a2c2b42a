"""Sentences at their edges."""

from pathlib import Path

import pandas as pd

import rle_cli
from rle_cli.presentation.figures.matrices import pairs_panel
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


def test_three_words_of_which_any_will_do_stand_in_for_each_other():
    def any_praise(texts):
        return [4.0 * bool({"warm", "funny", "beautiful"} & set(text.split())) - 2 for text in texts]

    summary = rle_cli.explain("a warm funny and beautiful film", any_praise).summary
    assert "“warm”, “funny” and “beautiful” stand in for each other" in summary


def test_a_rows_matrix_is_drawn_with_the_pairs_whole_effect():
    rows = pd.DataFrame({"a": [1, 0], "b": [1, 0]})
    rle_cli.explain(rows[:1], lambda rows: 3.0 * rows["a"] * rows["b"], background=rows[1:], out="out")
    (path,) = Path("out").glob("*/explanation.json")
    explanation = from_record(Record.model_validate_json(path.read_text()))
    panel = pairs_panel(explanation, explanation.pairs.main)
    assert (panel.values[0, 1], panel.limit) == (3, 3)
