"""Where a picture lies on a page. Its pixels are brought to that size first, so a large one costs no more."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from rle_cli.core import Array
from rle_cli.presentation.figures.page import Page, Pixels, Shape
from rle_cli.presentation.figures.style import INK
from rle_cli.results.result import Result

WIDE = 1.8  # a picture that is so much wider than high gets a row of the page to itself
_THINNEST = 0.4  # in inches: a strip is stretched so far, so that something can be seen in it


@dataclass(frozen=True)
class View:
    """A box on a page, in inches."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def fitted(cls, aspect: float, left: float, top: float, width: float, height: float) -> "View":
        """The largest box of that width over height in the given room, at its top and centred across."""
        own_width = max(min(width, height * aspect), _THINNEST)
        own_height = max(min(height, width / aspect), _THINNEST)
        return cls(left + (width - own_width) / 2, top, own_width, own_height)

    @property
    def bottom(self) -> float:
        """From the page's top."""
        return self.top + self.height

    def size_on(self, page: Page) -> tuple[int, int]:
        """Its (width, height) in the page's pixels."""
        return round(self.width * page.dpi), round(self.height * page.dpi)

    def at(self, shares: ArrayLike) -> Array:
        """(..., 2) places on the page, for x and y as shares of the picture's sides."""
        return (self.left, self.top) + np.asarray(shares) * (self.width, self.height)

    def show(self, page: Page, rgb: Array) -> None:
        """Fill it with (h, w, 3) bytes."""
        page.add(Pixels(self.left, self.top, self.width, self.height, rgb))


def seen_aspect(result: Result) -> float:
    """Width over height of what the model saw, as it is in the file: a squashed picture gets its shape back."""
    frame = result.explanation.picture
    if frame is None:
        height, width, _ = np.asarray(result.picture).shape
        return width / height
    left, top, right, bottom = frame.seen
    return (right - left) / (bottom - top)


def resized(pixels: Array, size: tuple[int, int]) -> Array:
    """(h, w, 3) bytes or an (h, w) map of floats, smoothly at another (width, height)."""
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def resized_labels(labels: Array, size: tuple[int, int]) -> Array:
    """(h, w) values at another (width, height), with none mixed."""
    rows = (np.arange(size[1]) + 0.5) * labels.shape[0] / size[1]
    columns = (np.arange(size[0]) + 0.5) * labels.shape[1] / size[0]
    return labels[np.ix_(rows.astype(int), columns.astype(int))]


def add_line(page: Page, points: Array) -> None:
    """Through (k, 2) places: white on dark, which shows on any photo."""
    page.add(Shape(points, INK, 2.2), Shape(points, "white", 1))
