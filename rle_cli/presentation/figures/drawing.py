"""A result's figures by name, as matplotlib objects or as files."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.presentation.figures import plain
from rle_cli.presentation.figures.artists import as_figure
from rle_cli.presentation.figures.page import Page
from rle_cli.presentation.figures.painting import painted
from rle_cli.presentation.figures.png import png_file
from rle_cli.presentation.figures.registry import FIGURES, Figures
from rle_cli.presentation.figures.style import figure_file, in_style
from rle_cli.results.result import Result
from rle_cli.settings import PictureFormat


def make_figure(result: Result, name: str) -> Figure:
    """One of the explanation's `figure_names`."""
    with in_style():
        return _as_figure(_drawn(result, name))


def draw_picture(result: Result, name: str, suffix: PictureFormat) -> bytes:
    """The same as a file."""
    with in_style():
        return _as_file(_drawn(result, name), suffix)


def draw_pictures(result: Result, suffix: PictureFormat) -> dict[str, bytes]:
    """All its figures, by file name."""
    with in_style():
        return {f"{name}.{suffix}": _as_file(_drawn(result, name), suffix) for name in result.explanation.figure_names}


def draw_sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """Draw a result small, and return the width and height that it needs, in inches."""
    draw = _registered(result).sheet_cell or plain.sheet_cell
    return draw(axes, result)


def _drawn(result: Result, name: str) -> Page | Figure:
    figures = _registered(result)
    makers = {
        "overlay": figures.overlay or plain.overlay,
        "relations": figures.relations or plain.relations,
    }
    return makers[name](result)


def _as_figure(drawn: Page | Figure) -> Figure:
    return as_figure(drawn) if isinstance(drawn, Page) else drawn


def _as_file(drawn: Page | Figure, suffix: PictureFormat) -> bytes:
    if isinstance(drawn, Page) and suffix == "png":
        return png_file(painted(drawn), drawn.dpi)
    return figure_file(_as_figure(drawn), suffix)


def _registered(result: Result) -> Figures:
    return FIGURES.get(result.explanation.input.modality, Figures())
