"""Results as Python objects: one result, a run of them, and an audit."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from rle_cli.api.keys import KeyAttributes, with_keys_of
from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.plaintext import ending
from rle_cli.presentation.wording.audit import headline
from rle_cli.presentation.wording.numbers import counted
from rle_cli.presentation.wording.prediction import prediction_text
from rle_cli.results import findings, format1
from rle_cli.results.archive import open_archive
from rle_cli.results.files import read_result
from rle_cli.results.result import Result as StoredResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Rows = Literal["parts", "regions", "interactions", "checks"]


@with_keys_of(format1.Record)
class Result(KeyAttributes):
    """One explanation of one input for one target. `explain`, `load` and a `Run` give it.

    Each key of explanation.json is an attribute. Begin with `summary`, `prediction`, `parts`, `attributions`,
    `interactions` and `checks`. In a notebook it shows as its overlay.

        result = rle_cli.explain("The movie was not bad at all")
        print(result.summary)
        result.to_frame("interactions")
    """

    def __init__(self, result: StoredResult, folder: Path | None) -> None:
        """Not for users, who get a result from `explain` or `load`."""
        super().__init__(format1.to_record(result.explanation))
        self._result = result
        self._folder = folder

    @property
    def dir(self) -> Path | None:
        """The folder that holds this result, if it is stored."""
        return self._folder

    @property
    def heatmap(self) -> Array | None:
        """For a picture: the (H, W) map that the overlay draws."""
        return self._result.heatmap

    @property
    def region_map(self) -> Array | None:
        """For a picture with regions: (H, W), each pixel's index in `regions`."""
        return self._result.region_map

    def to_dict(self) -> dict[str, Any]:
        """What explanation.json holds, as plain dicts, lists, numbers and strings."""
        return self._stored.model_dump(mode="json")

    def to_frame(self, rows: Rows = "parts") -> "DataFrame":
        """A table with a row for each of its "parts", "regions", "interactions" or "checks"."""
        return Run([self]).to_frame(rows)

    def figure(self, name: str = "overlay") -> "Figure":
        """The "overlay" or the "relations" as a matplotlib Figure, to change or to save."""
        from rle_cli.presentation.figures.drawing import make_figure

        names = self._result.explanation.figure_names
        if name not in names:
            hint = "; the regions are drawn in relations" if name == "regions" and self.regions else ""
            raise UsageError(f"this result has no figure {name!r}; it has {' and '.join(names)}{hint}")
        return make_figure(self._result, name)

    def _repr_png_(self) -> bytes:
        from rle_cli.presentation.figures.drawing import draw_picture

        return draw_picture(self._result, "overlay", "png")

    def __repr__(self) -> str:
        return f"<Result of {ending(self.input, 60)!r} by {self.method}: {prediction_text(self._result.explanation)}>"


class Run(Sequence[Result]):
    """A sequence of results, in the order of their inputs. `Explainer.explain` and `load_run` give it.

    Index it, slice it or loop over it, or take all at once with `to_frame`.
    """

    def __init__(self, entries: Iterable[Result | Path], failures: Iterable[tuple[str, str]] = ()) -> None:
        """From results, or from their folders, each of which is read only when it is asked for."""
        self._entries = list(entries)
        self._failures = list(failures)

    @property
    def failures(self) -> list[tuple[str, str]]:
        """The name and the error of each input that has no result."""
        return self._failures

    def to_frame(self, rows: Rows = "parts") -> "DataFrame":
        """A table with a row for each of every result's "parts", "regions", "interactions" or "checks".

        That of the parts is what `rle export` writes.
        """
        from rle_cli.results.frames import frame

        return frame(rows, ((result._result.explanation, result.dir) for result in self))

    def __len__(self) -> int:
        return len(self._entries)

    @overload
    def __getitem__(self, index: int) -> Result: ...

    @overload
    def __getitem__(self, index: slice) -> "Run": ...

    def __getitem__(self, index: int | slice) -> "Result | Run":
        if isinstance(index, slice):
            return Run(self._entries[index])
        entry = self._entries[index]
        return load(entry) if isinstance(entry, Path) else entry

    def __repr__(self) -> str:
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        return f"<Run of {counted(len(self), 'result')}{failed}>"


@with_keys_of(findings.Audit)
class Audit(KeyAttributes):
    """What a model relies on across a set of inputs. `Explainer.audit` gives it.

    Each key of audit.json is an attribute, and so are the `findings`.

        audit = rle_cli.Explainer("model.py:predict").audit(texts)
        [finding.name for finding in audit.findings if finding.confirmed]
    """

    _stored: findings.Audit

    def to_dict(self) -> dict[str, Any]:
        """What audit.json holds, with findings.json under "findings", as plain dicts, lists, numbers and strings."""
        found = [finding.model_dump(mode="json") for finding in self._stored.findings]
        return self._stored.model_dump(mode="json") | {"findings": found}

    def __repr__(self) -> str:
        return f"<Audit of {self.model!r} on {headline(self._stored).removesuffix('.')}>"


def load(dir: str | os.PathLike[str]) -> Result:
    """Read back one result's folder."""
    return Result(read_result(Path(dir)), Path(dir))


def load_run(dir: str | os.PathLike[str]) -> Run:
    """Read back an output folder: each model's latest results."""
    archive = open_archive(Path(dir))
    unreadable = [("unreadable result", problem) for problem in archive.unreadable]
    return Run([stored.folder for stored in archive.latest()], [*archive.failures, *unreadable])
