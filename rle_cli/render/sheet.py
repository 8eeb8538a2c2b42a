"""A page to draw on, in inches from its top left corner. Later shapes cover earlier ones, and text covers all.

It draws straight on matplotlib's renderer: a figure and its artists would take most of the time
that rle has for an input.
"""

import io
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_hex, to_rgba
from matplotlib.patches import Circle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from rle_cli.core import Array
from rle_cli.render.lettering import DPI, POINT, fitted, stencil, text_width
from rle_cli.results.wording import signed

MARGIN = 0.25
INK, MUTED, FAINT = "#1a1a1a", "#5c5c5c", "#d9d9d9"
# ColorBrewer's red-blue, which stays apart under the common kinds of colour blindness.
PALETTE = colormaps["RdBu_r"]

Side = Literal["left", "center", "right"]
_SHARE_BEFORE: dict[Side, float] = {"left": 0, "center": 0.5, "right": 1}


def colour(values: Any, limit: float) -> Any:
    return PALETTE(0.5 + np.clip(np.asarray(values) / limit, -1, 1) / 2)


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._canvas = RendererAgg(round(width * DPI), round(height * DPI), DPI)
        np.asarray(self._canvas.buffer_rgba()).fill(255)
        self._to_pixels = Affine2D().scale(DPI, -DPI).translate(0, self._canvas.height)
        self._texts: list[tuple[str, tuple[int, int], Image.Image]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 9,
        color: str = INK,
        bold: bool = False,
        align: Side = "left",
        upward: bool = False,
    ) -> None:
        """(x, y) is halfway up the line, at the end that `align` names."""
        mask = stencil(text, size, bold)
        to_middle = (0.5 - _SHARE_BEFORE[align]) * text_width(text, size, bold)
        if upward:
            mask, y = mask.transpose(Image.Transpose.ROTATE_90), y - to_middle
        else:
            x += to_middle
        self._texts.append((to_hex(color), (round(x * DPI - mask.width / 2), round(y * DPI - mask.height / 2)), mask))

    def shape(self, xs: Any, ys: Any, fill: Any = "none", edge: Any = "none") -> None:
        corners = np.column_stack([xs, ys])
        self._draw(Path([*corners, corners[0]], closed=True), edge, 0.6, fill)

    def box(self, x: float, y: float, width: float, height: float, fill: Any = "none", edge: Any = "none") -> None:
        self.shape([x, x + width, x + width, x], [y, y, y + height, y + height], fill, edge)

    def line(self, xs: Any, ys: Any, color: Any = FAINT, width: float = 0.6) -> None:
        self._draw(Path(np.column_stack([xs, ys])), color, width)

    def grid(self, xs: Array, ys: Array, width: float) -> None:
        """White lines at each x and each y."""
        ends = [((x, ys[0]), (x, ys[-1])) for x in xs] + [((xs[0], y), (xs[-1], y)) for y in ys]
        self._draw(Path(np.reshape(ends, (-1, 2)), [Path.MOVETO, Path.LINETO] * len(ends)), "white", width)

    def dots(self, xs: Array, ys: Array, size: float, fills: Any) -> None:
        """`size` is a diameter in points."""
        dot, places = Circle((0, 0), size * POINT / 2), np.column_stack([xs, ys])
        dots = PatchCollection([dot], offsets=places, offset_transform=self._to_pixels, facecolors=fills, linewidths=0)
        if len(places):
            dots.draw(self._canvas)

    def cells(self, x: float, y: float, width: float, height: float, colours: Array) -> None:
        """A grid of flat (rows, columns, 4) colours."""
        self._paste(x, y, width, height, (255 * colours).round().astype(np.uint8))

    def picture(self, x: float, y: float, width: float, pixels: Array) -> None:
        self._paste(x, y, width, width * len(pixels) / pixels.shape[1], pixels)

    def colour_bar(self, x: float, y: float, width: float, limit: float, unit: str) -> None:
        """0.55 inches high, with its labels."""
        self.cells(x, y, width, 0.12, colour(np.linspace(-1, 1, 65)[None], 1))
        for side, share in _SHARE_BEFORE.items():
            self.text(x + share * width, y + 0.22, signed((2 * share - 1) * limit), 8, align=side)
        self.text(x + width / 2, y + 0.4, fitted(unit, 8, width + 1), 8, MUTED, align="center")

    def png(self) -> bytes:
        image = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        for ink, corner, mask in self._texts:
            image.paste(ink, corner, mask)
        buffer = io.BytesIO()
        image.save(buffer, "PNG", compress_level=4, dpi=(DPI, DPI))
        return buffer.getvalue()

    def _draw(self, path: Path, edge: Any, width: float, fill: Any = "none") -> None:
        pen = self._canvas.new_gc()
        pen.set_foreground(edge)
        pen.set_linewidth(width)
        self._canvas.draw_path(pen, path, self._to_pixels, to_rgba(fill))

    def _paste(self, x: float, y: float, width: float, height: float, pixels: Array) -> None:
        left, top, right, bottom = (round(edge * DPI) for edge in (x, y, x + width, y + height))
        size = max(right - left, 1), max(bottom - top, 1)
        scaled = np.array(Image.fromarray(pixels).convert("RGBA").resize(size, Image.Resampling.NEAREST))
        self._canvas.draw_image(self._canvas.new_gc(), left, self._canvas.height - bottom, scaled[::-1])
