"""Handing rows to a function or an estimator."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
from typing_extensions import override

from rle_cli.child_process import ChildLost
from rle_cli.core import Schema
from rle_cli.errors import ModelError, RleError, cause, is_out_of_memory
from rle_cli.modalities.base import Feed
from rle_cli.notices import Notice

# Keys in a batch's `attrs`, for what the whole table shows and the batch's own rows may not.
DATE_COLUMNS = "rle_date_columns"  # the names of those that hold dates as text
STRAY_WORDS = "rle_stray_words"  # for each column of numbers that is read as text, a word that made it so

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

    @override
    def call(self, function: Callable[[Any], Any], batch: pd.DataFrame) -> Any:
        self.notices = ()
        try:
            return function(_own_copy(batch))
        except Exception as error:
            if not _may_be_about_types(error):
                raise
            marked = batch.attrs.get(DATE_COLUMNS, ())
            dates = [name for k, name in enumerate(batch) if name in marked and k not in self._typed_positions]
            if not dates:
                raise _explained(_failure(error), batch) from error
            return self._call_with_dates(function, batch, dates, _failure(error))

    def _call_with_dates(
        self, function: Callable[[Any], Any], batch: pd.DataFrame, dates: list[str], failure_on_text: str
    ) -> Any:
        listed = ", ".join(map(repr, dates))
        rows = _own_copy(batch)
        try:
            for name in dates:
                rows[name] = pd.to_datetime(rows[name], format="ISO8601")
        except ValueError as error:  # such as a 31st of February, or several time zones
            raise _explained(f"{failure_on_text}, and {listed} cannot be read as dates", batch) from error
        try:
            returned = function(rows)
        except Exception as error:
            if not _may_be_about_types(error):
                raise
            failure = _failure(error)
            if failure != failure_on_text:
                failure = f"{failure_on_text} with {listed} as text, and {failure} with dates"
            raise _explained(failure, batch) from error
        self.notices = (Notice("cell-type", f"The model failed on {listed} as text, so it was given dates."),)
        return returned


def _may_be_about_types(error: Exception) -> bool:
    return not (isinstance(error, RleError | ChildLost) or is_out_of_memory(error))


def _failure(error: Exception) -> str:
    """What the model did, worded to follow "the model"."""
    return str(error) if isinstance(error, ModelError) else f"raised {cause(error)}"


def _explained(failure: str, batch: pd.DataFrame) -> ModelError:
    """A failed input has no record to hold a warning, so its likely cause goes into the error."""
    for name, word in batch.attrs.get(STRAY_WORDS, {}).items():
        failure += f"; it got column {name!r} as text, because one cell there is {word!r}"
    return ModelError(failure)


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
