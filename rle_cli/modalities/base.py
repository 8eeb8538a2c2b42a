"""What a modality offers. Its package's top module stays quick to import, as every run loads all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol

from rle_cli import limits
from rle_cli.core import Array, Content, Estimate, Example, Geometry, Item, Parts, Schema
from rle_cli.notices import Notice
from rle_cli.registry import Registry
from rle_cli.settings import CuttingOptions, ModelOptions, ReadingOptions, Unit

MODALITIES: Registry["Modality"] = Registry(__package__, "image", "text", "table")


class Viewer(Protocol):
    """A model, as far as cutting its input needs to know it."""

    mask_token: str | None
    mean_colour: tuple[int, ...]
    usual_unit: Unit

    def prepare(self, content: Any) -> Any: ...

    def takes_whole(self, given: Any) -> bool: ...


class Feed:
    """How a plain function is given a batch."""

    notices: tuple[Notice, ...] = ()

    def __init__(self, batch_size: int, **preprocessing: Any) -> None:
        self.batch_size, self.preprocessing = batch_size, preprocessing

    def prepare(self, content: Any) -> Any:
        return content

    def call(self, function: Callable[[Any], Any], batch: Any) -> Any:
        return function(batch)


class Scoring(NamedTuple):
    """An explanation on the parts by which an evaluation scores it."""

    values: Array
    removed: Parts
    inserted: Parts
    masked: Parts | None = None  # removed in a second way, which no method does by default


class Modality(ABC, Generic[Content]):
    name: str
    default_model: str | None = None
    default_method = "rle"
    fills: tuple[str, ...] = ()  # what --reference takes, the default first
    options: tuple[str, ...]  # those that no other modality's results depend on
    trial_calls: int  # how many a dry run times
    leads_in_folders = True  # False for files that often lie beside other inputs, as their index
    cuts_ahead = False  # whether cutting is slow, and safe on a second thread
    has_picture = False
    has_empty_input = False
    has_templates = False
    can_be_evaluated = True
    other_readings: ClassVar[dict[str, str]] = {}  # how its files can be input for another modality's model

    @abstractmethod
    def claims(self, path: Path, settings: ReadingOptions, named: bool) -> bool:
        """Whether a file is of this kind, going by its name. `named`: typed by the user, not met in a folder."""

    def byte_limit(self, path: Path) -> int | None:
        return None if path.suffix.lower() == ".parquet" else limits.TEXT_FILE_BYTES

    @abstractmethod
    def reader(self, settings: ReadingOptions, schema: Schema, background: Any) -> Callable[[Path], list[Item]]:
        """From a file to its inputs. `background` is a Python caller's stand-in for --background."""

    def has_rows(self, settings: ReadingOptions) -> bool:
        """Whether the inputs are rows, which can have other columns beside them."""
        return False

    def typed_items(self, settings: ReadingOptions) -> list[Item]:
        """Inputs that are in the options themselves."""
        return []

    def holds(self, given: object, settings: ReadingOptions) -> bool:
        """Whether a Python object is an input of this kind, or a table of them."""
        return False

    def items_of(self, given: Any, settings: ReadingOptions, schema: Schema, background: Any) -> list[Item]:
        raise NotImplementedError

    @abstractmethod
    def cut(self, content: Content, model: Viewer, settings: CuttingOptions, is_fine: bool) -> Parts:
        """`is_fine`: whether the method can take hundreds of parts."""

    @abstractmethod
    def feed(self, settings: ModelOptions, schema: Schema) -> Feed: ...

    def cost(self, example: Example[Content]) -> float:
        """A model call's time, relative to other inputs'."""
        return 1

    def heatmap(self, estimate: Estimate, geometry: Geometry, picture: Any) -> Array | None:
        return None

    def for_scoring(self, parts: Any, attributions: Array, heatmap: Any, model: Viewer, unit: Unit) -> Scoring:
        raise NotImplementedError

    def short_label(self, label: str) -> str:
        return label
