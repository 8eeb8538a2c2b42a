"""Text as ink: its width, and its pixels. Both are kept, as a run's pictures repeat most of their words."""

import functools
import logging
import warnings
from math import ceil

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from PIL import Image

DPI = 160
POINT = DPI / 72  # in pixels
_BASELINE = 0.38  # below the middle of a line, as a share of the font's size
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
    """In inches."""
    return RendererAgg(1, 1, DPI).get_text_width_height_descent(text, _font(size, bold), False)[0] / DPI


def fitted(text: str, size: float, width: float, bold: bool = False) -> str:
    """The text, shortened if it is wider than `width`."""
    while len(text) > 2 and (actual := text_width(text, size, bold)) > width:
        text = text[: min(int(len(text) * width / actual), len(text) - 2)] + "…"
    return text


@functools.lru_cache(maxsize=512)
def stencil(text: str, size: float, bold: bool) -> Image.Image:
    """The text's ink, centred in a mask with room around it for stacked accents."""
    room = ceil(1.25 * size * POINT)
    canvas = RendererAgg(ceil(text_width(text, size, bold) * DPI) + 2 * room, 2 * room, DPI)
    canvas.draw_text(canvas.new_gc(), room, room + round(_BASELINE * size * POINT), text, _font(size, bold), 0)
    return Image.fromarray(np.asarray(canvas.buffer_rgba())[..., 3])
