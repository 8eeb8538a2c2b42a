"""A page as a PNG, painted straight onto matplotlib's renderer. It looks as the page's Figure does."""

import io
import struct
import zlib

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image
from PIL.PngImagePlugin import putchunk

from rle_cli.core import Array
from rle_cli.presentation.figures.fonts import POINTS_PER_INCH, outline, text_width
from rle_cli.presentation.figures.page import DOTS, Page, Pixels, Shape, Text

_SHARE_BEFORE_ANCHOR = {"left": 0, "center": 0.5, "right": 1}  # of a text's width
_INCHES_PER_METRE = 39.37


def painted(page: Page) -> Array:
    """(H, W, 4) RGBA bytes."""
    renderer = RendererAgg(int(page.width * page.dpi), int(page.height * page.dpi), page.dpi)
    canvas = np.asarray(renderer.buffer_rgba())  # the renderer's own memory
    canvas.fill(255)
    for mark in page.marks:
        match mark:
            case Text():
                _paint_text(renderer, mark)
            case Shape():
                _paint_shape(renderer, mark)
            case Pixels():
                _paint_pixels(canvas, mark, page.dpi)
    return canvas


def _paint_text(renderer: RendererAgg, mark: Text) -> None:
    """As one filled outline: the renderer's `draw_text` would have FreeType draw every letter again."""
    dpi = renderer.dpi
    shift = _SHARE_BEFORE_ANCHOR[mark.align] * text_width(mark.text, mark.size, mark.weight)
    placing = Affine2D().scale(mark.size / POINTS_PER_INCH).translate(-shift, 0).scale(dpi)
    if mark.is_turned:
        placing.rotate_deg(90)
    x, y = mark.baseline_point
    placing.translate(round(x * dpi), renderer.height - round(y * dpi))  # a baseline between two pixels would blur
    pen = renderer.new_gc()
    pen.set_linewidth(0)
    pen.set_snap(False)  # else letters without curves would be bent onto the pixels
    renderer.draw_path(pen, outline(mark.text, mark.weight), placing, to_rgba(mark.colour))


def _paint_shape(renderer: RendererAgg, mark: Shape) -> None:
    placing = Affine2D().scale(renderer.dpi, -renderer.dpi).translate(0, renderer.height)
    pen = renderer.new_gc()
    pen.set_foreground(mark.colour)
    pen.set_linewidth(mark.line_width)
    if mark.is_dotted:
        pen.set_dashes(0, np.multiply(DOTS, mark.line_width))
        pen.set_capstyle("round")
    points = np.asarray(mark.points)
    if mark.fill is None:
        renderer.draw_path(pen, Path(points), placing)
    else:
        renderer.draw_path(pen, Path([*points, points[0]], closed=True), placing, to_rgba(mark.fill))


def _paint_pixels(canvas: Array, mark: Pixels, dpi: int) -> None:
    edges = (mark.left, mark.top, mark.left + mark.width, mark.top + mark.height)
    left, top, right, bottom = (round(edge * dpi) for edge in edges)
    image = Image.fromarray(mark.rgb).convert("RGBA")
    canvas[top:bottom, left:right] = image.resize((right - left, bottom - top), Image.Resampling.NEAREST)


def png_file(rgba: Array, dpi: int) -> bytes:
    """From (H, W, 4) bytes. See https://www.w3.org/TR/png/.

    Pillow tries several filters on every row, which takes longer than all the rest of a figure. For flat colours one
    will do: "Up", each row less the one above it.
    """
    height, width, _ = rgba.shape
    rows = rgba.reshape(height, -1)
    filtered = np.empty((height, 1 + 4 * width), np.uint8)
    filtered[:, 0] = 2  # the number of that filter
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])

    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    putchunk(file, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))  # 8 bits for each of RGBA
    putchunk(file, b"tEXt", b"Software\0Matplotlib")
    dots_per_metre = round(dpi * _INCHES_PER_METRE)
    putchunk(file, b"pHYs", struct.pack(">IIB", dots_per_metre, dots_per_metre, 1))
    putchunk(file, b"IDAT", zlib.compress(filtered.data, level=1))
    putchunk(file, b"IEND")
    return file.getvalue()
