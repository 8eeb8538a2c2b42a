"""Things that are added by name, such as methods."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

Entry = TypeVar("Entry")


class Registry(Mapping[str, Entry], Generic[Entry]):
    """Its built-in modules are imported on first use, and each adds its own entries."""

    def __init__(self, package: str, *modules: str) -> None:
        self._modules = [f"{package}.{module}" for module in modules]
        self._entries: dict[str, Entry] = {}

    def add(self, name: str, entry: Entry) -> Entry:
        """Register an entry, in place of any other of that name, and return it."""
        self._entries[name] = entry
        return entry

    def _loaded(self) -> dict[str, Entry]:
        for module in self._modules:
            importlib.import_module(module)
        self._modules = []
        return self._entries

    def __getitem__(self, name: str) -> Entry:
        return self._loaded()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded())

    def __len__(self) -> int:
        return len(self._loaded())
