"""From each input's scores to a table of methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from rle_cli.stats import mean_and_error

SCORES_FILE = "evaluation.json"
_CURVE_POINTS = np.linspace(0, 1, 101)
MEASURES = {
    "irof": "IROF",
    "insertion": "Insertion",
    "masked_irof": "IROF, masked",
    "lds": "LDS",
    **{f"drop_{count}": f"Top-{count} drop" for count in (1, 3, 5)},
    "pair_agreement": "Pair agreement",
    "pair_prediction": "Pair prediction",
}

_SHOWN = {"together": "Together", "adjacent": "Arrangements"}


class Scores(BaseModel):
    """One explanation's scores, as they are kept in its folder."""

    input: str
    method: str
    irof: float
    insertion: float
    masked_irof: float | None = None
    lds: float | None = None
    drop_1: float | None = None
    drop_3: float | None = None
    drop_5: float | None = None
    pair_agreement: float | None = None
    pair_prediction: float | None = None
    pairs_checked: bool = False
    # Interactions of regions or words: how many were shown, and how many of those kept their sign when measured again.
    together_shown: int | None = None
    together_confirmed: int | None = None
    adjacent_shown: int | None = None
    adjacent_confirmed: int | None = None
    model_calls: int
    seconds: float
    removal_curve: list[float]
    insertion_curve: list[float]
    fresh_scores: list[float] | None = None  # of LDS's deletions

    def row(self) -> dict[str, Any]:
        return self.model_dump(exclude={"pairs_checked", "removal_curve", "insertion_curve", "fresh_scores"})


def stored_scores(folder: Path) -> Scores | None:
    try:
        return Scores.model_validate_json((folder / SCORES_FILE).read_bytes())
    except (OSError, ValueError):
        return None


def summarise(inputs: Sequence[Sequence[Scores]]) -> list[dict[str, Any]]:
    """One row for each method. Every input has every method's scores, in one order."""
    columns = list(zip(*inputs, strict=True))
    rows: list[dict[str, Any]] = [{"method": scores[0].method, "n": len(scores)} for scores in columns]
    for measure in MEASURES:
        values = [[value for one in scores if (value := getattr(one, measure)) is not None] for scores in columns]
        for position, row in enumerate(rows):
            row[measure], row[f"{measure}_stderr"] = mean_and_error(values[position])
            if measure.startswith("pair"):
                row[f"{measure}_n"] = len(values[position])
                continue
            rival = max(
                (other for other in range(len(rows)) if other != position and values[other]),
                key=lambda other: np.mean(values[other]),
                default=None,
            )
            paired = zip(columns[position], () if rival is None else columns[rival], strict=False)
            both = [(getattr(one, measure), getattr(other, measure)) for one, other in paired]
            lead = [one - other for one, other in both if None not in (one, other)]
            row[f"{measure}_best_other"] = None if rival is None else rows[rival]["method"]
            row[f"{measure}_difference"], row[f"{measure}_difference_stderr"] = mean_and_error(lead)
    for row, scores in zip(rows, columns, strict=True):
        for kind in _SHOWN:
            counts = [(getattr(one, f"{kind}_shown"), getattr(one, f"{kind}_confirmed")) for one in scores]
            shown, confirmed = ([count[k] for count in counts if count[k] is not None] for k in (0, 1))
            totals = {"inputs": np.count_nonzero(shown), "shown": sum(shown), "confirmed": sum(confirmed)}
            row |= {f"{kind}_{name}": int(total) if shown else None for name, total in totals.items()}
        row["model_calls"] = float(np.mean([one.model_calls for one in scores]))
        row["seconds"] = float(np.mean([one.seconds for one in scores]))
    return rows


def readable_table(summary: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The header and cells for a terminal or Markdown, without columns that no method fills."""

    def figure(row: dict[str, Any], key: str, sign: str = "") -> str:
        error = "" if row[f"{key}_stderr"] is None else f" ± {row[f'{key}_stderr']:.3f}"
        return "" if row[key] is None else f"{row[key]:{sign}.3f}{error}"

    def lead(row: dict[str, Any], measure: str) -> str:
        rival = row.get(f"{measure}_best_other")
        return f"{figure(row, f'{measure}_difference', '+')} ({rival})" if rival else ""

    def cells(row: dict[str, Any]) -> list[tuple[str, str]]:
        listed = [("Method", row["method"]), ("n", str(row["n"]))]
        for measure, title in MEASURES.items():
            listed.append((title, figure(row, measure)))
            listed += [] if measure.startswith("drop") else [("less best other", lead(row, measure))]
        for kind, title in _SHOWN.items():
            inputs, shown, confirmed = (row[f"{kind}_{name}"] for name in ("inputs", "shown", "confirmed"))
            listed.append((title, "" if shown is None else f"on {inputs}; {confirmed} of {shown} confirmed"))
        return [*listed, ("Calls", f"{row['model_calls']:.0f}"), ("Seconds", f"{row['seconds']:.1f}")]

    filled = [column for column in zip(*map(cells, summary), strict=True) if any(text for _, text in column)]
    return [column[0][0] for column in filled], [[text for _, text in row] for row in zip(*filled, strict=True)]


def mean_curves(inputs: Sequence[Sequence[Scores]], kind: str) -> dict[str, Any]:
    """Each method's mean curve over the share of parts, as inputs differ in their number."""

    def resampled(curve: list[float]) -> Any:
        return np.interp(_CURVE_POINTS, np.linspace(0, 1, len(curve)), curve)

    return {
        scores[0].method: np.mean([resampled(getattr(one, kind)) for one in scores], axis=0)
        for scores in zip(*inputs, strict=True)
    }
