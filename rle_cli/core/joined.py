"""Several fields' parts in one layout."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from typing_extensions import override

from rle_cli.core.arrays import Array
from rle_cli.core.geometry import Spans
from rle_cli.core.parts import Parts
from rle_cli.core.sections import Section


class JoinedSection(Section):
    """An input of several fields."""

    key: ClassVar[str] = "joined"

    fields: list[str]
    """Each part's field."""
    sections: dict[str, dict[str, Any]]
    """For each explained field, the sections that it would have alone, by their keys."""


class JoinedParts(Parts[Any]):
    """The fields' parts, one field after another. The model gets a dict by field name.

    `contents` has every field, in the model's order, and `by_field` the parts of those that are explained. Each field
    masks its own parts, which lie in a row (`Spans`), and its `build` gives a list or an array. A layout keeps each
    part in its own field's slots. The fields share no coordinates, so only each one's own parts have `places`.
    """

    is_one_piece = False

    def __init__(self, contents: Mapping[str, Any], by_field: Mapping[str, Parts]) -> None:
        self.by_field = by_field
        self._contents = dict(contents)
        self.original = self._contents | {field: parts.original for field, parts in by_field.items()}
        self.names = [name for parts in by_field.values() for name in parts.names]
        self.part_fields = [field for field, parts in by_field.items() for _ in parts.names]
        self.references = min(parts.references for parts in by_field.values())
        self.notices = tuple(notice for parts in by_field.values() for notice in parts.notices)
        counts = [len(parts.names) for parts in by_field.values()]
        self._first_parts = np.cumsum([0, *counts[:-1]])
        self.geometry = Spans(n=len(self.names), breaks=tuple(self._first_parts[1:].tolist()))

    @override
    def build(self, layouts: Array) -> list[Any]:
        return self.contents_for(layouts)

    @override
    def keys(self, layouts: Array) -> Sequence[Hashable]:
        keys_by_field = [self.by_field[field].keys(own) for field, own in self._split(layouts)]
        return list(zip(*keys_by_field, strict=True))

    @override
    def sections(self) -> list[Section]:
        sections = {}
        for field, parts in self.by_field.items():
            sections[field] = {section.key: section.model_dump(mode="json") for section in parts.sections()}
        return [JoinedSection(fields=self.part_fields, sections=sections)]

    def contents_for(self, layouts: Array) -> list[dict[str, Any]]:
        """(m, n) layouts -> m dicts of every field's content."""
        batches = {field: self.by_field[field].build(own) for field, own in self._split(layouts)}
        return [self._contents | {field: batches[field][row] for field in batches} for row in range(len(layouts))]

    def _split(self, layouts: Array) -> Iterator[tuple[str, Array]]:
        """(m, n) layouts -> each field's name and its (m, own parts) layouts, in which its first part is 0."""
        for (field, parts), first in zip(self.by_field.items(), self._first_parts.tolist(), strict=True):
            own = layouts[:, first : first + len(parts.names)]
            yield field, np.where(own < 0, own, own - first)
