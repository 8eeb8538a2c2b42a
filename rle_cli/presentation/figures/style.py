"""What every picture shares: fonts, colours, the title, and the way to a file."""

import contextlib
import functools
import io
import logging
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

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
from rle_cli.results.numbers import signed
from rle_cli.results.record import Record
from rle_cli.results.wording import facts, prediction_text
from rle_cli.settings import PictureFormat

MARGIN = 0.2  # lengths are in inches
INK, MUTED, FAINT = "#1a1a1a", "#5c5c5c", "#d9d9d9"
# ColorBrewer's red-blue, which stays apart under the common kinds of colour blindness.
PALETTE = colormaps["RdBu_r"]
_FALLBACK_FONTS = {
    "Noto Sans CJK JP", "Noto Sans Thai", "Noto Sans Devanagari", "Noto Emoji", "Symbola", "Hiragino Sans", "Thonburi",
    "Arial Unicode MS", "Microsoft YaHei", "Leelawadee UI", "Segoe UI Emoji",
}  # fmt: skip
_FONTS = ["DejaVu Sans", *sorted(_FALLBACK_FONTS & {*font_manager.get_font_names()})]
_STYLE = {
    "figure.dpi": 160, "figure.constrained_layout.use": True, "font.family": _FONTS, "font.size": 8.5,
    "text.parse_math": False, "text.color": INK, "axes.labelcolor": MUTED, "axes.spines.top": False,
    "axes.spines.right": False, "axes.titlesize": 9, "axes.titleweight": "bold", "svg.hashsalt": "rle",
}  # fmt: skip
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


def titled_figure(record: Record, width: float, height: float, *notes: str) -> Figure:
    """With `height` left for axes under the prediction, the facts and any notes."""
    details = ["NO SIGNAL"] * (not record.signal) + facts(record)
    details += [printable(record.id or record.input.rpartition("/")[2], 60)] * (record.input != record.text)
    lines = [(prediction_text(record), 13, INK), (" · ".join(details), 8.5, MUTED)]
    boxes = "Some letters are in no font of this machine, and show as boxes."
    for note in (*notes, *[boxes] * lacks_letters(record)):
        room = int(len(note) * min(0.95 * (width - 2 * MARGIN) / text_width(note, 9), 1))
        lines += [(line, 9, INK) for line in textwrap.wrap(note, room)]
    total = height + 0.33 + 0.2 * len(lines)
    figure = Figure(
        (width, total), layout=ConstrainedLayoutEngine(w_pad=MARGIN, h_pad=0.06, rect=(0, 0, 1, height / total))
    )
    for number, (text, size, ink) in enumerate(lines):
        weight, y = ("normal", 0.42 + 0.2 * number) if number else ("bold", 0.36)
        shown = fitted(text, size, width - 2 * MARGIN, weight)
        figure.text(MARGIN / width, 1 - y / total, shown, size=size, color=ink, weight=weight)
    return figure


def lacks_letters(record: Record) -> bool:
    written = "".join([*record.parts, *(record.values or ()), record.target.label])
    letters = {ord(letter) for letter in written if not letter.isascii() and letter.isprintable()}
    return any(not any(code in _letters_of(font) for font in _FONTS) for code in letters)


@functools.cache
def _letters_of(family: str) -> frozenset[int]:
    return frozenset(FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family]))).get_charmap())


def colour(values: Any, limit: float) -> Any:
    return PALETTE(0.5 + np.clip(np.asarray(values) / limit, -1, 1) / 2)


def colour_limit(record: Record, values: Array | list[float], stderr: list[float] | None = None) -> float:
    """The value that gets full colour. Noise never reaches it."""
    largest = float(np.max(np.abs(values), initial=0))
    if not record.signal:
        return max(1.0, 20 * largest)
    return max(largest, 8 * float(np.median(stderr or 0))) or 1.0


def colour_bar(axes: Axes, limit: float, unit: str) -> None:
    """Fills axes of its own."""
    bar = axes.figure.colorbar(ScalarMappable(Normalize(-limit, limit), PALETTE), axes, orientation="horizontal")
    bar.set_ticks([-limit, 0, limit], labels=[signed(-limit), "0", signed(limit)])
    axes.set(xlabel=fitted(unit, 8.5, 3.6), box_aspect=0.04, frame_on=False)


@functools.lru_cache(maxsize=1024)
def text_width(text: str, size: float, weight: Any = "normal") -> float:
    font = font_manager.FontProperties(family=_FONTS, size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / 72


def fitted(text: str, size: float, width: float, weight: str = "normal") -> str:
    """The text, shortened if it is wider than `width`."""
    while len(text) > 2 and (actual := text_width(text, size, weight)) > width:
        text = text[: min(int(len(text) * width / actual), len(text) - 2)] + "…"
    return text
