"""Results as Python objects: one explanation, and a run of them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.results.archive import open_archive
from rle_cli.results.files import read_result
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result
from rle_cli.presentation.wording.prediction import prediction_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Explanation(Record):
    """The record's keys as attributes. In a notebook it shows as its overlay."""

    _result: Result = PrivateAttr()
    _dir: Path | None = PrivateAttr(None)

    @property
    def dir(self) -> Path | None:
        """The folder that holds this result, if it is stored."""
        return self._dir

    @property
    def heatmap(self) -> Array | None:
        """For a picture: the (H, W) map that the overlay draws."""
        return self._result.heatmap

    @property
    def region_map(self) -> Array | None:
        """For a picture with regions: (H, W), each pixel's index in `regions`."""
        return self._result.regions

    def to_frame(self) -> "DataFrame":
        """A row for each part."""
        return Run([self]).to_frame()

    def figure(self, name: str = "overlay") -> "Figure":
        """The `overlay` or the `relations`, to change or to save."""
        from rle_cli.presentation.figures.drawing import make_figure

        if name not in self.picture_names:
            raise UsageError(f"this result has no figure {name!r}; it has {' and '.join(self.picture_names)}")
        return make_figure(self._result, name)

    def _repr_png_(self) -> bytes:
        from rle_cli.presentation.figures.drawing import draw_picture

        return draw_picture(self._result, "overlay", "png")

    def __repr__(self) -> str:
        return f"<Explanation of {self.input!r} by {self.method}: {prediction_text(self)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.model_dump() == other.model_dump()


class Run(Sequence[Explanation]):
    """Explanations in the order of their inputs. `failures` has each other input's name and error."""

    def __init__(self, entries: Iterable[Explanation | Path], failures: Iterable[tuple[str, str]] = ()) -> None:
        self._entries = list(entries)  # a folder is read only when it is asked for
        self.failures = list(failures)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        entry = self._entries[index]
        if isinstance(entry, list):
            return Run(entry)
        if isinstance(entry, Path):
            return load(entry)
        return entry

    def to_frame(self) -> "DataFrame":
        """A row for each input and part, as `rle export` writes it."""
        from rle_cli.results.tidy import tidy_frame

        return tidy_frame((one, one.dir) for one in self)

    def __repr__(self) -> str:
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        return f"<Run of {counted(len(self), 'explanation')}{failed}>"


def load(dir: str | os.PathLike[str]) -> Explanation:
    """Read back one result's folder."""
    return public(read_result(Path(dir)), Path(dir))


def load_run(dir: str | os.PathLike[str]) -> Run:
    """Read back an output folder: each model's latest results."""
    archive = open_archive(Path(dir))
    unreadable = (("unreadable result", problem) for problem in archive.unreadable)
    return Run((stored.folder for stored in archive.latest()), [*archive.failures, *unreadable])


def public(result: Result, folder: Path | None) -> Explanation:
    """A result as the object that callers get. `folder` is where it is stored, if it is."""
    explanation = Explanation(**dict(result.record))
    explanation._result = result
    explanation._dir = folder
    return explanation
