"""A stored file's keys as the documented attributes of a public class."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from rle_cli.errors import did_you_mean

Public = TypeVar("Public", bound=type["KeyAttributes"])


class KeyAttributes:
    """Shows a stored file's keys, and none of the names of the library that validates them."""

    def __init__(self, stored: Any) -> None:
        self._stored = stored

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # copy and pickle ask for such names before there is a `_stored`
            raise AttributeError(name)
        if name in self._added_keys():
            return self._added_keys()[name]
        known = [known for known in dir(self) if not known.startswith("_")]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.{did_you_mean(name, known)}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._added_keys()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KeyAttributes) and self._stored == other._stored

    def _added_keys(self) -> dict[str, Any]:
        """A plugin's, or a later release's."""
        return self._stored.model_extra or {}


def with_keys_of(model: type[BaseModel]) -> Callable[[Public], Public]:
    """A class decorator that adds a read-only property for each of the model's keys, with the key's description."""

    def add_properties(public: Public) -> Public:
        for key, field in model.model_fields.items():
            setattr(public, key, _key_property(key, field.description or ""))
        return public

    return add_properties


def _key_property(key: str, description: str) -> property:
    return property(lambda self: getattr(self._stored, key), doc=description)
