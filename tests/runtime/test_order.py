"""Inputs that move or go away between runs."""

from pathlib import Path

import numpy as np
import pandas as pd

import rle_cli
from tests.support import TOYS


def test_a_table_that_is_its_own_background_may_be_sorted_otherwise():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 9)), columns=list("abcdefghi"))
    explainer = rle_cli.Explainer(lambda batch: np.tanh(batch.prod(axis=1) + batch["a"]), permutations=200)
    (first,) = explainer.explain(rows, rows="1")
    (last,) = explainer.explain(rows[::-1], rows="12")
    assert not first.exact
    assert first.attributions == last.attributions


def test_a_file_that_has_left_its_folder_stops_counting_from_python_too():
    Path("texts").mkdir()
    for name in "ab":
        Path(f"texts/{name}.txt").write_text("good film")
    explainer = rle_cli.Explainer(f"{TOYS}:sentiment", out="out", pictures=False)
    explainer.explain("texts")
    Path("texts/b.txt").unlink()
    explainer.explain("texts")
    assert [result.input for result in rle_cli.load_run("out")] == ["texts/a.txt"]
