"""A page as pixels, painted straight onto matplotlib's renderer. It looks as the page's Figure does."""

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from rle_cli.core import Array
from rle_cli.presentation.figures.fonts import POINTS_PER_INCH, outline, text_width
from rle_cli.presentation.figures.page import DOTS, Page, Pixels, Shape, Text

_SHARE_BEFORE_ANCHOR = {"left": 0, "center": 0.5, "right": 1}  # of a text's width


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
    source = Image.fromarray(mark.rgb).convert("RGBA")
    widened = np.asarray(source.resize((right - left, source.height), Image.Resampling.NEAREST))
    for y in range(top, bottom):  # in place: fresh memory for the whole box would cost more than this loop
        canvas[y, left:right] = widened[int((y + 0.5 - top) * source.height / (bottom - top))]
