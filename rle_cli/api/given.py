"""From what a Python caller passes to the items of a run."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rle_cli.core import Item, failed_item
from rle_cli.errors import InputError, UsageError
from rle_cli.modalities.base import MODALITIES, Modality
from rle_cli.modalities.table import is_frame
from rle_cli.models.base import ModelCard
from rle_cli.run.finding import looks_like_file
from rle_cli.run.inputs import Inputs, check_tags
from rle_cli.run.planning import Group, Plan, make_plan
from rle_cli.settings import Settings


class Given:
    def __init__(self, settings: Settings, describe: Callable[[Modality | None], ModelCard], background: Any) -> None:
        self._settings, self._describe, self._background = settings, describe, background

    def many(self, given: Any) -> Plan:
        """A list of inputs, a folder, a table, or one input."""
        if isinstance(given, str | os.PathLike) and os.path.isdir(given):
            return self._named("inputs", given)
        if not _is_list(given):
            return self.one(given)
        groups, unusable = dict[str, Group](), list[Item]()
        for number, element in enumerate(given, 1):
            try:
                plan = self.one(element, f"#{number}")
            except InputError as error:
                plan = Plan([], [failed_item(f"input #{number}", error)])
            unusable += plan.unusable
            for group in plan.groups:
                groups.setdefault(group.card.modality, Group(group.card, [])).items.extend(group.items)
        return Plan(list(groups.values()), unusable)

    def one(self, given: Any, suffix: str = "") -> Plan:
        """`suffix` tells apart objects that have no name of their own."""
        settings = self._settings
        if isinstance(given, str | os.PathLike):
            is_path = not isinstance(given, str) or os.path.isfile(given) or looks_like_file(given)
            return self._named("inputs" if is_path else "text", given)
        modality = next((kind for kind in MODALITIES.values() if kind.holds(given, settings)), None)
        if modality is None:
            raise InputError(f"cannot explain a {type(given).__name__}; give a path, a text, a picture or a table row")
        check_tags(settings, modality)
        card = self._describe(modality)
        if card.modality != modality.name:
            hint = "; column=NAME explains a column of texts" * (card.modality in modality.other_readings)
            raise UsageError(f"the model takes {card.modality} input, but the input is {modality.name}{hint}")
        items = modality.items_of(given, settings, card.schema, self._background)
        return Plan([Group(card, [_renamed(item, "" if isinstance(given, dict) else suffix) for item in items])], [])

    def _named(self, option: str, given: Any) -> Plan:
        settings = self._settings.replace(**{option: (os.fspath(given),)})
        return make_plan(settings, Inputs(settings, self._background), self._describe)


def _is_list(given: Any) -> bool:
    if is_frame(given):  # a Series is a row if its index names columns
        return given.ndim == 1 and not all(isinstance(name, str) for name in given.index)
    if isinstance(given, np.ndarray):
        return given.ndim == 4 or given.dtype.kind in "OU"
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _renamed(item: Item, suffix: str) -> Item:
    name = item.name.removesuffix("#1" if suffix else "") + suffix
    return Item(name, lambda: replace(item.read(), name=name))
