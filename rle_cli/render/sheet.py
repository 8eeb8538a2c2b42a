"""A page to draw on, in inches from its top left corner.

Everything goes on one bare matplotlib Axes. Its tick and layout machinery would take most of the
time that rle has for an input.
"""

import functools
import io
import logging
import warnings
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from PIL import Image

from rle_cli.core import Array
from rle_cli.results.wording import signed

DPI = 160
MARGIN = 0.25
INK, MUTED, FAINT = "#1a1a1a", "#5c5c5c", "#d9d9d9"
# ColorBrewer's red-blue, which stays apart under the common kinds of colour blindness.
PALETTE = colormaps["RdBu_r"]
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans Thai",
    "Noto Sans Devanagari",
    "Noto Emoji",
    "Symbola",
    "Hiragino Sans",
    "Thonburi",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Leelawadee UI",
    "Segoe UI Emoji",
)

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from|Matplotlib currently does not support")


@functools.cache
def _font(size: float, bold: bool = False) -> FontProperties:
    installed = set(font_manager.get_font_names())
    families = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]
    return FontProperties(family=families, size=size, weight="bold" if bold else "normal")


@functools.lru_cache(maxsize=1024)
def text_width(text: str, size: float, bold: bool = False) -> float:
    return RendererAgg(1, 1, DPI).get_text_width_height_descent(text, _font(size, bold), False)[0] / DPI


def fitted(text: str, size: float, width: float, bold: bool = False) -> str:
    """The text, shortened if it is wider than `width`."""
    while len(text) > 2 and (actual := text_width(text, size, bold)) > width:
        text = text[: min(int(len(text) * width / actual), len(text) - 2)] + "…"
    return text


def colour(values: Any, limit: float) -> Any:
    return PALETTE(0.5 + np.clip(np.asarray(values) / limit, -1, 1) / 2)


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._figure = Figure(figsize=(width, height), dpi=DPI, facecolor="white")
        self.axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self.axes.set_axis_off()
        self.axes.set_autoscale_on(False)

    def text(
        self, x: float, y: float, text: str, size: float = 9, color: str = INK, bold: bool = False, **style: Any
    ) -> None:
        style.setdefault("va", "center_baseline")
        self.axes.text(
            x, y, text, fontproperties=_font(size, bold), color=color, parse_math=False, usetex=False, zorder=5, **style
        )

    def box(self, x: float, y: float, width: float, height: float, fill: Any = "none", edge: Any = "none") -> None:
        self.axes.add_artist(Rectangle((x, y), width, height, facecolor=fill, edgecolor=edge, linewidth=0.6, zorder=2))

    def line(self, xs: Any, ys: Any, color: Any = FAINT, width: float = 0.6, **style: Any) -> None:
        self.axes.plot(xs, ys, color=color, linewidth=width, **style)

    def cells(self, x: float, y: float, width: float, height: float, colours: Array, **style: Any) -> None:
        """A grid of flat (rows, columns, 4) colours."""
        xs, ys = (np.linspace(x, x + width, colours.shape[1] + 1), np.linspace(y, y + height, len(colours) + 1))
        self.axes.pcolormesh(xs, ys, colours, **style)

    def picture(self, x: float, y: float, width: float, pixels: Array) -> None:
        height = width * len(pixels) / pixels.shape[1]
        self.axes.imshow(pixels, extent=(x, x + width, y + height, y), interpolation="nearest", aspect="auto")

    def colour_bar(self, x: float, y: float, width: float, limit: float, unit: str) -> None:
        """0.55 inches high, with its labels."""
        self.cells(x, y, width, 0.12, colour(np.linspace(-1, 1, 65)[None], 1))
        for share, value, side in ((0, -limit, "left"), (0.5, 0, "center"), (1, limit, "right")):
            self.text(x + share * width, y + 0.22, signed(value), 8, ha=side)
        self.text(x + width / 2, y + 0.4, fitted(unit, 8, width + 1), 8, MUTED, ha="center")

    def png(self) -> bytes:
        canvas = FigureCanvasAgg(self._figure)
        canvas.draw()
        buffer = io.BytesIO()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image.save(buffer, "PNG", compress_level=4, dpi=(DPI, DPI))
        return buffer.getvalue()
