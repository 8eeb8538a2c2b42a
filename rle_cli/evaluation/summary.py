"""From each input's scores to a table of methods.

`inputs` is always one list of scores for each input, with every method in the same order.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.evaluation.scores import CONFIRMED_KINDS, MEASURES, Scores
from rle_cli.stats import mean_and_error

Row = dict[str, Any]

_CURVE_POINTS = np.linspace(0, 1, 101)
# Methods have different kinds of pair, so these measures name no best other method.
_PAIR_MEASURES = ("pair_agreement", "pair_prediction")


def summarise(inputs: Sequence[Sequence[Scores]]) -> list[Row]:
    """One row for each method, with the columns of summary.csv."""
    by_method = list(zip(*inputs, strict=True))
    rows = []
    for position, own in enumerate(by_method):
        others = by_method[:position] + by_method[position + 1 :]
        row: Row = {"method": own[0].method, "n": len(own)}
        for measure in MEASURES:
            row |= _measure_columns(measure, own, others)
        for kind in CONFIRMED_KINDS:
            row |= _confirmation_columns(kind, own)
        row["model_calls"] = float(np.mean([scores.model_calls for scores in own]))
        row["seconds"] = float(np.mean([scores.seconds for scores in own]))
        rows.append(row)
    return rows


def _measure_columns(measure: str, own: Sequence[Scores], others: Sequence[Sequence[Scores]]) -> Row:
    """A method's mean and its error, and its paired difference from the other method of the highest mean."""
    values = _known(own, measure)
    mean, stderr = mean_and_error(values)
    columns: Row = {measure: mean, f"{measure}_stderr": stderr}
    if measure in _PAIR_MEASURES:
        return columns | {f"{measure}_n": len(values)}

    rivals = [other for other in others if _known(other, measure)]
    best_name = None
    differences = []
    if rivals:
        best = max(rivals, key=lambda other: float(np.mean(_known(other, measure))))
        best_name = best[0].method
        differences = _paired_differences(own, best, measure)
    difference, difference_stderr = mean_and_error(differences)
    return columns | {
        f"{measure}_best_other": best_name,
        f"{measure}_difference": difference,
        f"{measure}_difference_stderr": difference_stderr,
    }


def _paired_differences(own: Sequence[Scores], other: Sequence[Scores], measure: str) -> list[float]:
    """On each input for which both methods have the measure."""
    pairs = [(getattr(ours, measure), getattr(theirs, measure)) for ours, theirs in zip(own, other, strict=True)]
    return [ours - theirs for ours, theirs in pairs if ours is not None and theirs is not None]


def _confirmation_columns(kind: str, own: Sequence[Scores]) -> Row:
    """How many inputs show an interaction of this kind, how many are shown, and how many were confirmed."""
    shown = _known(own, f"{kind}_shown")
    totals = {
        f"{kind}_inputs": int(np.count_nonzero(shown)),
        f"{kind}_shown": sum(shown),
        f"{kind}_confirmed": sum(_known(own, f"{kind}_confirmed")),
    }
    return totals if shown else dict.fromkeys(totals)


def _known(scores: Sequence[Scores], field: str) -> list[Any]:
    values = [getattr(one, field) for one in scores]
    return [value for value in values if value is not None]


def readable_table(summary: list[Row]) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of text for a terminal or Markdown, without the columns that no method fills."""
    header = []
    rows: list[list[str]] = [[] for _ in summary]
    for column in zip(*map(_titled_texts, summary), strict=True):
        titles, texts = zip(*column, strict=True)
        if any(texts):
            header.append(titles[0])
            for row, text in zip(rows, texts, strict=True):
                row.append(text)
    return header, rows


def _titled_texts(row: Row) -> list[tuple[str, str]]:
    """One method's text in every column, each with the column's title."""
    texts = [("Method", row["method"]), ("n", str(row["n"]))]
    for measure, title in MEASURES.items():
        texts.append((title, _with_error(row, measure)))
        if not measure.startswith("drop"):
            texts.append(("less best other", _difference_text(row, measure)))
    for kind, title in CONFIRMED_KINDS.items():
        texts.append((title, _confirmation_text(row, kind)))
    texts.append(("Calls", f"{row['model_calls']:.0f}"))
    texts.append(("Seconds", f"{row['seconds']:.1f}"))
    return texts


def _with_error(row: Row, key: str, sign: str = "") -> str:
    if row[key] is None:
        return ""
    text = f"{row[key]:{sign}.3f}"
    stderr = row[f"{key}_stderr"]
    return text if stderr is None else f"{text} ± {stderr:.3f}"


def _difference_text(row: Row, measure: str) -> str:
    best_other = row.get(f"{measure}_best_other")
    if not best_other:
        return ""
    difference = _with_error(row, f"{measure}_difference", sign="+")
    return f"{difference} ({best_other})"


def _confirmation_text(row: Row, kind: str) -> str:
    shown = row[f"{kind}_shown"]
    if shown is None:
        return ""
    n_inputs = row[f"{kind}_inputs"]
    confirmed = row[f"{kind}_confirmed"]
    return f"on {n_inputs}; {confirmed} of {shown} confirmed"


def mean_curves(inputs: Sequence[Sequence[Scores]], kind: str) -> dict[str, Array]:
    """Each method's (101,) mean `removal_curve` or `insertion_curve`, over the share of an input's parts."""
    return {
        own[0].method: np.mean([_resampled(getattr(scores, kind)) for scores in own], axis=0)
        for own in zip(*inputs, strict=True)
    }


def _resampled(curve: list[float]) -> Array:
    return np.interp(_CURVE_POINTS, np.linspace(0, 1, len(curve)), curve)
