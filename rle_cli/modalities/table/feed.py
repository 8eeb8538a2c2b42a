"""Handing rows to a function or an estimator."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from rle_cli.core import Schema
from rle_cli.modalities.base import Feed
from rle_cli.notices import Notice


class RowFeed(Feed):
    """A model does not record that it wants dates. It shows it by failing on their text."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(20_000)
        self._known = schema.columns
        self._dates: list[str] = []

    def call(self, function: Callable[[Any], Any], batch: pd.DataFrame) -> Any:
        try:
            return function(_with_dates(batch, self._dates))
        except Exception:
            dates = [name for k, name in enumerate(batch) if k not in self._known and _holds_dates(batch[name])]
            if self._dates or not dates:
                raise
        returned = function(_with_dates(batch, dates))
        self._dates, listed = dates, ", ".join(map(repr, dates))
        self.notices = (Notice("cell-type", f"The model failed on {listed} as text, so it was given dates."),)
        return returned


def _with_dates(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    dates = {name: pd.to_datetime(rows[name], format="ISO8601") for name in names if name in rows}
    return rows.assign(**dates).reset_index(drop=True)


def _holds_dates(cells: pd.Series) -> bool:
    written = cells.dropna().astype(object).tolist()
    return bool(written) and all(
        isinstance(cell, str) and re.match(r"\d{4}-\d\d-\d\d($|[ T])", cell) for cell in written
    )
