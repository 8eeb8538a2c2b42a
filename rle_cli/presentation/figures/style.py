"""What every figure shares: fonts, colours, the title, and the way to a file."""

import contextlib
import functools
import io
import logging
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.presentation.wording.facts import facts
from rle_cli.presentation.wording.numbers import signed
from rle_cli.presentation.wording.prediction import prediction_text
from rle_cli.results.explanation import Explanation
from rle_cli.settings import PictureFormat

MARGIN = 0.2  # lengths are in inches
INK = "#1a1a1a"
MUTED = "#5c5c5c"
FAINT = "#d9d9d9"
# ColorBrewer's red-blue, which stays apart under the common kinds of colour blindness.
PALETTE = colormaps["RdBu_r"]
_FALLBACK_FONTS = {
    "Noto Sans CJK JP", "Noto Sans Thai", "Noto Sans Devanagari", "Noto Emoji", "Symbola", "Hiragino Sans", "Thonburi",
    "Arial Unicode MS", "Microsoft YaHei", "Leelawadee UI", "Segoe UI Emoji",
}  # fmt: skip
_FONTS = ["DejaVu Sans", *sorted(_FALLBACK_FONTS & {*font_manager.get_font_names()})]
_STYLE = {
    "figure.dpi": 160,
    "figure.constrained_layout.use": True,
    "font.family": _FONTS,
    "font.size": 8.5,
    "text.parse_math": False,  # users' dollar signs stay text
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "svg.hashsalt": "rle",  # else an SVG's ids are random
}
_LINE_HEIGHT = 0.2  # of the title's lines
# Full colour lies at least so many standard errors from zero, so that noise stays pale.
_ERRORS_TO_FULL_COLOUR = 8
_PALER_WITHOUT_SIGNAL = 20
_MISSING_LETTERS = "Some letters are in no font of this machine, and show as boxes."
# With no date in them, a rerun writes the same bytes.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DRAWING = threading.Lock()  # matplotlib is not thread-safe

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from|Matplotlib currently does not support")


@contextlib.contextmanager
def in_style() -> Iterator[None]:
    """rle's style, whatever the user's own settings."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


def rendered(suffix: PictureFormat, make: Callable[..., Figure], *arguments: Any) -> bytes:
    """The figure `make(*arguments)` as a file."""
    buffer = io.BytesIO()
    with in_style():
        figure = make(*arguments)
        figure.savefig(buffer, format=suffix, dpi=figure.dpi, metadata=_METADATA[suffix])
    return buffer.getvalue()


class _TitleLine(NamedTuple):
    text: str
    size: float
    ink: str
    weight: str = "normal"


def titled_figure(explanation: Explanation, width: float, height: float, *notes: str) -> Figure:
    """A figure with `height` inches left for axes, under the prediction, the facts and any notes."""
    lines = _title_lines(explanation, width, list(notes))
    total = height + 0.33 + _LINE_HEIGHT * len(lines)
    layout = ConstrainedLayoutEngine(w_pad=MARGIN, h_pad=0.06, rect=(0, 0, 1, height / total))
    figure = Figure((width, total), layout=layout)
    for number, line in enumerate(lines):
        from_top = 0.36 if number == 0 else 0.42 + _LINE_HEIGHT * number
        shown = fitted(line.text, line.size, width - 2 * MARGIN, line.weight)
        figure.text(MARGIN / width, 1 - from_top / total, shown, size=line.size, color=line.ink, weight=line.weight)
    return figure


def _title_lines(explanation: Explanation, width: float, notes: list[str]) -> list[_TitleLine]:
    details = facts(explanation)
    if not explanation.quality.signal:
        details.insert(0, "NO SIGNAL")
    explained = explanation.input
    is_named_by_its_text = explanation.text is not None and explanation.text.text == explained.name
    if not is_named_by_its_text:
        details.append(printable(explained.id or explained.name.rpartition("/")[2], 60))
    if lacks_letters(explanation):
        notes = [*notes, _MISSING_LETTERS]
    lines = [_TitleLine(prediction_text(explanation), 13, INK, "bold"), _TitleLine(" · ".join(details), 8.5, MUTED)]
    for note in notes:
        share_that_fits = min(0.95 * (width - 2 * MARGIN) / text_width(note, 9), 1)
        lines += [_TitleLine(line, 9, INK) for line in textwrap.wrap(note, int(len(note) * share_that_fits))]
    return lines


def lacks_letters(explanation: Explanation) -> bool:
    """Whether its figures would have a letter that none of this machine's fonts has."""
    written = [*explanation.parts, explanation.target.label]
    if explanation.row:
        written += explanation.row.values
    letters = {ord(letter) for letter in "".join(written) if not letter.isascii() and letter.isprintable()}
    return any(all(code not in _letters_of(font) for font in _FONTS) for code in letters)


@functools.cache
def _letters_of(family: str) -> frozenset[int]:
    file = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(FT2Font(file).get_charmap())


def bare(axes: Axes, xlim: tuple[float, float], ylim: tuple[float, float]) -> None:
    """Make the axes a plain surface with those limits."""
    axes.set(xlim=xlim, ylim=ylim, xticks=[], yticks=[], frame_on=False)


def colour(values: Any, limit: float) -> Any:
    """(..., 4) RGBA for (...) values: full blue at −limit, white at 0 and full red at +limit."""
    return PALETTE(0.5 + np.clip(np.asarray(values) / limit, -1, 1) / 2)


def colour_limit(explanation: Explanation, values: Array | list[float], stderr: list[float] | None = None) -> float:
    """The value that gets full colour. Noise never reaches it."""
    largest = float(np.max(np.abs(values), initial=0))
    if not explanation.quality.signal:
        return max(1.0, _PALER_WITHOUT_SIGNAL * largest)
    usual_error = float(np.median(stderr or 0))
    return max(largest, _ERRORS_TO_FULL_COLOUR * usual_error) or 1.0


def attribution_limit(explanation: Explanation) -> float:
    """The attribution that gets full colour."""
    return colour_limit(explanation, explanation.effects.attributions, explanation.effects.stderr)


def colour_bar(axes: Axes, limit: float, unit: str) -> None:
    """Fill axes of its own with the scale from −limit to +limit."""
    bar = axes.figure.colorbar(ScalarMappable(Normalize(-limit, limit), PALETTE), axes, orientation="horizontal")
    bar.set_ticks([-limit, 0, limit], labels=[signed(-limit), "0", signed(limit)])
    axes.set(xlabel=fitted(unit, 8.5, 3.6), box_aspect=0.04, frame_on=False)


@functools.lru_cache(maxsize=1024)
def text_width(text: str, size: float, weight: Any = "normal") -> float:
    """In inches, at a size in points."""
    font = font_manager.FontProperties(family=_FONTS, size=size, weight=weight)
    points, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return points / 72


def fitted(text: str, size: float, width: float, weight: str = "normal") -> str:
    """The text, shortened if it is wider than `width` inches."""
    while len(text) > 2:
        actual = text_width(text, size, weight)
        if actual <= width:
            break
        kept = min(int(len(text) * width / actual), len(text) - 2)
        text = text[:kept] + "…"
    return text
