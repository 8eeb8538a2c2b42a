"""The figures' fonts, and text as they set it: its outline, its width, and how to make it fit."""

import functools
import logging
import textwrap
import warnings
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

_FALLBACK_FONTS = {
    "Noto Sans CJK JP", "Noto Sans Thai", "Noto Sans Devanagari", "Noto Emoji", "Symbola", "Hiragino Sans", "Thonburi",
    "Arial Unicode MS", "Microsoft YaHei", "Leelawadee UI", "Segoe UI Emoji",
}  # fmt: skip
FONTS = ["DejaVu Sans", *sorted(_FALLBACK_FONTS & {*font_manager.get_font_names()})]
POINTS_PER_INCH = 72
_OUTLINE_SIZE = 100  # in points; FreeType rounds to 1/64 of a point, so outlines are taken large and scaled down
_KEPT_OUTLINES = 512  # a figure's texts, and those that recur in a batch; a few megabytes

_glyphs: dict[str, Any] = {}  # the vertices and codes of each glyph that has been used, by its font and index

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from|Matplotlib currently does not support")


@functools.lru_cache(maxsize=_KEPT_OUTLINES)
def outline(text: str, weight: str = "normal") -> Path:
    """One line of text at size 1, from the start of its baseline, with y upward.

    matplotlib shapes it, and takes each letter from the first font that has it.
    """
    font = font_manager.get_font(_font_files(weight))
    font.set_size(_OUTLINE_SIZE, POINTS_PER_INCH)
    placed, _, _ = text_to_path.get_glyphs_with_font(font, text, _glyphs)
    vertices = [np.empty((0, 2))]
    codes = [np.empty(0, Path.code_type)]
    for glyph, x, y, _ in placed:
        glyph_vertices, glyph_codes = _glyphs[glyph]
        vertices.append(np.add(glyph_vertices, (x, y)))
        codes.append(glyph_codes)
    return Path(np.concatenate(vertices) / _OUTLINE_SIZE, np.concatenate(codes), readonly=True)


def text_width(text: str, size: float, weight: str = "normal") -> float:
    """In inches, at a size in points."""
    across = np.asarray(outline(text, weight).vertices)[:, 0]
    return float(across.max(initial=0)) * size / POINTS_PER_INCH


def fitted(text: str, size: float, width: float, weight: str = "normal") -> str:
    """The text, shortened if it is wider than `width` inches."""
    while len(text) > 2:
        actual = text_width(text, size, weight)
        if actual <= width:
            break
        kept = min(int(len(text) * width / actual), len(text) - 2)
        text = text[:kept] + "…"
    return text


def wrapped(text: str, size: float, width: float) -> list[str]:
    """The whole text, in lines that are no wider than `width` inches."""
    lines = [text]
    letters = len(text)  # the most in a line
    while letters > 1:
        widest = max((text_width(line, size) for line in lines), default=0)
        if widest <= width:
            break
        letters = max(int(letters * width / widest), 1)
        lines = textwrap.wrap(text, letters)
    return lines


def has_letters(text: str) -> bool:
    """Whether every letter of it is in one of this machine's fonts."""
    codes = {ord(letter) for letter in text if not letter.isascii() and letter.isprintable()}
    return all(any(code in _letters_of(file) for file in _font_files("normal")) for code in codes)


@functools.cache
def _font_files(weight: str) -> tuple[str, ...]:
    wanted = (font_manager.FontProperties(family=[family], style="normal", weight=weight) for family in FONTS)
    return tuple(font_manager.findfont(font) for font in wanted)


@functools.cache
def _letters_of(file: str) -> frozenset[int]:
    return frozenset(FT2Font(file).get_charmap())
