"""The figures' fonts, and text as they set it: its outline, its width, and how to make it fit."""

import functools
import itertools
import logging
import re
import textwrap
import warnings
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from rle_cli.core import Array

_FALLBACK_FONTS = {
    "Noto Sans CJK JP", "Noto Sans Thai", "Noto Sans Devanagari", "Noto Emoji", "Symbola", "Hiragino Sans", "Thonburi",
    "Arial Unicode MS", "Microsoft YaHei", "Leelawadee UI", "Segoe UI Emoji",
}  # fmt: skip
FONTS = ["DejaVu Sans", *sorted(_FALLBACK_FONTS & {*font_manager.get_font_names()})]
POINTS_PER_INCH = 72
_OUTLINE_SIZE = 100  # in points; FreeType rounds to 1/64 of a point, so outlines are taken large and scaled down
# Each a few megabytes.
_KEPT_LINES = 256
_KEPT_PIECES = 1024
_PLAIN_LINE = re.compile(r"[ -~±−·²“”…]+")  # ASCII, and the signs that rle writes
_PIECE = re.compile(r"[0-9 ]|[^0-9 ]+")  # the font has no kerning or ligature with a digit or a space
_END_MARK = "\N{ZERO WIDTH SPACE}"  # it draws nothing, and its place tells where the text ends

_glyphs: dict[str, Any] = {}  # the vertices and codes of each glyph that has been used, by its font and index

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from|Matplotlib currently does not support")


class _Shaped(NamedTuple):
    """Some letters at size 1, from the start of their baseline, with y upward."""

    vertices: Array  # (k, 2)
    codes: Array  # (k,) as in matplotlib's Path
    advance: float  # where the next letter would start, if they run from left to right


@functools.lru_cache(maxsize=_KEPT_LINES)
def outline(text: str, weight: str = "normal") -> Path:
    """One line of text at size 1, from the start of its baseline, with y upward."""
    # Shaping is slow. A batch's lines differ, but their words and digits recur, so those are shaped one by one
    # wherever none can bear on another.
    pieces = _PIECE.findall(text) if _PLAIN_LINE.fullmatch(text) else [text]
    shaped = [_shaped(piece, weight) for piece in pieces]
    starts = itertools.accumulate((piece.advance for piece in shaped), initial=0.0)
    vertices = [piece.vertices + np.array([start, 0]) for piece, start in zip(shaped, starts, strict=False)]
    return Path(np.concatenate(vertices), np.concatenate([piece.codes for piece in shaped]), readonly=True)


@functools.lru_cache(maxsize=_KEPT_PIECES)
def _shaped(text: str, weight: str) -> _Shaped:
    """matplotlib joins and orders the letters, and takes each from the first font that has it."""
    font = font_manager.get_font(_font_files(weight))
    font.set_size(_OUTLINE_SIZE, POINTS_PER_INCH)
    placed, _, _ = text_to_path.get_glyphs_with_font(font, text + _END_MARK, _glyphs)
    _, advance, _, _ = placed[-1]
    vertices = [np.empty((0, 2))]
    codes = [np.empty(0, Path.code_type)]
    for glyph, x, y, _ in placed:
        glyph_vertices, glyph_codes = _glyphs[glyph]
        vertices.append(np.add(glyph_vertices, (x, y)))
        codes.append(glyph_codes)
    return _Shaped(np.concatenate(vertices) / _OUTLINE_SIZE, np.concatenate(codes), advance / _OUTLINE_SIZE)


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
