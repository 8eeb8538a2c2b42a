"""How an audit holds one kind of input, and hands its edited copies to the model."""

from abc import ABC, abstractmethod
from typing import Any

from rle_cli.core import Array
from rle_cli.models.base import Model


class Editor(ABC):
    """A `content` is one input as the model sees it, or an edited copy of that."""

    batch_size: int  # edited copies that are held and sent at once
    kept_in_memory: int  # untouched inputs; others are read again when they are needed
    has_window = False  # whether the model may not see all that is put in

    @abstractmethod
    def content(self, parts: Any) -> Any:
        """The untouched input, from its modality's own `Parts`."""

    @abstractmethod
    def key(self, content: Any) -> bytes:
        """Equal for equal copies of one input."""

    @abstractmethod
    def batch(self, contents: list[Any]) -> Any:
        """Copies of one input as the model takes them."""

    @abstractmethod
    def shown(self, untouched: Any, edited: Any) -> tuple[str, str] | tuple[Array, Array]:
        """An input before and after an edit, for the reader: two texts, or two (H, W, 3) pictures."""

    def within_window(self, content: Any, model: Model) -> Any:
        """What the model sees of an edited copy."""
        return content
