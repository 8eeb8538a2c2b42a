"""Handing rows to a function or an estimator."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from rle_cli.core import Schema
from rle_cli.errors import InputError, RleError, cause
from rle_cli.modalities.base import Feed
from rle_cli.notices import Notice

# The key in a batch's `attrs` for its columns of dates as text. One row alone may have a gap there, and cannot tell.
DATE_COLUMNS = "rle_date_columns"

_BATCH_SIZE = 20_000  # a call to an estimator costs about as much as thousands of its rows
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[ T])")


class RowFeed(Feed):
    """Gives a model a copy of each batch, with dates in place of their text if it fails on that.

    A model does not record that it wants dates. Nothing is kept from one call to the next, so that no result
    depends on the inputs before it: `notices` are those of the latest call.
    """

    def __init__(self, schema: Schema) -> None:
        super().__init__(_BATCH_SIZE)
        self._typed_positions = set(schema.columns)

    def call(self, function: Callable[[Any], Any], batch: pd.DataFrame) -> Any:
        self.notices = ()
        try:
            return function(_own_copy(batch))
        except (RleError, MemoryError):
            raise
        except Exception as error:
            marked = batch.attrs.get(DATE_COLUMNS, ())
            dates = [name for k, name in enumerate(batch) if name in marked and k not in self._typed_positions]
            if not dates:
                raise
            return self._call_with_dates(function, batch, dates, error)

    def _call_with_dates(
        self, function: Callable[[Any], Any], batch: pd.DataFrame, dates: list[str], error_on_text: Exception
    ) -> Any:
        listed = ", ".join(map(repr, dates))
        try:
            rows = _own_copy(batch)
            for name in dates:
                rows[name] = pd.to_datetime(rows[name], format="ISO8601")
            returned = function(rows)
        except (RleError, MemoryError):
            raise
        except Exception as error:
            if cause(error) == cause(error_on_text):
                raise
            raise InputError(
                f"the model raised {cause(error_on_text)} with {listed} as text, and {cause(error)} with dates"
            ) from error
        self.notices = (Notice("cell-type", f"The model failed on {listed} as text, so it was given dates."),)
        return returned


def _own_copy(batch: pd.DataFrame) -> pd.DataFrame:
    """A model may write into what it is given, as scikit-learn's steps do with `copy=False`."""
    rows = batch.copy(deep=True)
    rows.index = pd.RangeIndex(len(rows))
    rows.attrs = {}
    return rows


def holds_dates(cells: pd.Series) -> bool:
    """Whether a column is text, and all of it ISO dates."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    present = cells.dropna()
    return len(present) > 0 and all(isinstance(cell, str) and _ISO_DATE.match(cell) for cell in present)
