"""Numeric codes as a CatBoost model knows them: a file's 020 was 20 in training if pandas read it as a number."""

import functools
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from rle_cli.models.sources.estimators.head import Head

_WHOLE_NUMBER = re.compile(r"\d{1,18}")
_NO_CATEGORY = "no category is spelled like this"


def with_known_codes(head: Head, codes: "KnownCodes") -> Head:
    """The head, with each code that the model knows only as a number respelled so."""
    decide = head.decide
    return replace(
        head,
        predict=lambda rows: head.predict(codes.respelled(rows)),
        decide=(lambda rows: decide(codes.respelled(rows))) if decide else None,
    )


class KnownCodes:
    """CatBoost keeps only hashes of its categories. A spelling is known if it reaches other leaves than nonsense."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._categorical = model.get_cat_feature_indices()
        self._blank_row: list[Any] = [0.0] * len(model.feature_names_)
        for position in (*self._categorical, *model.get_text_feature_indices()):
            self._blank_row[position] = _NO_CATEGORY
        self._spelling = functools.cache(self._find_spelling)

    def respelled(self, rows: Any) -> Any:
        """A frame or an array of (m, columns), which may be changed in place."""
        cells = rows.iloc if isinstance(rows, pd.DataFrame) else rows
        for position in self._categorical:
            column = cells[:, position].tolist()
            spellings = {cell: self._spelling(position, cell) for cell in set(column) if isinstance(cell, str)}
            if all(cell == spelling for cell, spelling in spellings.items()):
                continue
            respelled = [spellings.get(cell, cell) for cell in column]
            if isinstance(rows, pd.DataFrame):
                rows.isetitem(position, respelled)
            else:
                rows[:, position] = respelled
        return rows

    def _find_spelling(self, position: int, cell: str) -> str:
        if not _WHOLE_NUMBER.fullmatch(cell):
            return cell
        spellings = [cell, str(int(cell)), str(float(cell))]  # a gap in the column made floats of it
        probes = [self._blank_row]
        for spelling in spellings:
            probes.append([*self._blank_row[:position], spelling, *self._blank_row[position + 1 :]])
        leaves_of_nonsense, *leaves_of_spellings = self._model.calc_leaf_indexes(probes, thread_count=1).tolist()
        for spelling, leaves in zip(spellings, leaves_of_spellings, strict=True):
            if leaves != leaves_of_nonsense:
                return spelling
        return cell
