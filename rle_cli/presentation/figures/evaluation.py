"""An evaluation's mean curves, and its sheet of every method on every input."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.methods.registry import METHODS
from rle_cli.presentation.figures.drawing import draw_sheet_cell
from rle_cli.presentation.figures.style import MUTED
from rle_cli.presentation.wording.prediction import prediction_text
from rle_cli.results.result import Result

# Okabe and Ito's colours, which colour-blind readers can tell apart.
METHOD_COLOURS = {
    "rle": "#d55e00",
    "rle-paper": "#e69f00",
    "ime": "#cc79a7",
    "lime": "#009e73",
    "shap": "#0072b2",
    "ig": "#56b4e9",
    "ih": "#000000",
    "shap-bpt": "#332288",
    "gradcam": "#999933",
    "random": "#808080",
}


def curves_figure(removal: dict[str, Array], insertion: dict[str, Array], inputs: int) -> Figure:
    """From each method's two (steps,) curves, which are means over so many inputs."""
    figure = Figure((9, 3.8))
    left, right = figure.subplots(1, 2, sharey=True)
    _draw_curves(left, removal, "Removal (lower is better)", "share of parts removed")
    _draw_curves(right, insertion, "Insertion (higher is better)", "share of parts inserted")
    left.set_ylabel(f"share of the prediction, mean of {inputs}")
    figure.legend(*left.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def sheet_figure(rows: list[list[tuple[Result, float]]]) -> Figure:
    """A row for each input, with each method's result and IROF. Each cell has its own colour scale, as units differ."""
    first_result, _ = rows[0][0]
    columns = len(rows[0])
    if first_result.picture is not None:
        columns += 1  # for the picture itself
    figure = Figure()
    grid = figure.add_gridspec(len(rows), columns)
    sizes = [_draw_row(list(line), row) for line, row in zip(grid.subplots(squeeze=False), rows, strict=True)]
    for axes in figure.axes:
        axes.set(xticks=[], yticks=[], frame_on=False)
    cell_width, _ = sizes[-1]
    heights = [height for _, height in sizes]
    grid.set_height_ratios(heights)
    figure.supxlabel("red speaks for the class and blue against it, scaled in each cell", size=8, color=MUTED)
    figure.set_size_inches(max(4, columns * (cell_width + 0.1)), sum(heights) + 0.5 * len(rows) + 0.3)
    return figure


def _draw_curves(axes: Axes, curves: dict[str, Array], title: str, xlabel: str) -> None:
    for method, curve in curves.items():
        dashes = "-" if METHODS[method].reads_model else "--"
        axes.plot(np.linspace(0, 1, len(curve)), curve, dashes, color=METHOD_COLOURS.get(method), label=method)
    axes.set(title=title, xlabel=xlabel, xlim=(0, 1), ylim=(0, 1.02))


def _draw_row(line: list[Axes], row: list[tuple[Result, float]]) -> tuple[float, float]:
    """Returns a cell's width and height."""
    first_result, _ = row[0]
    if first_result.picture is not None:
        line[0].imshow(first_result.picture)
    for axes, (result, irof) in zip(line[-len(row) :], row, strict=True):
        size = draw_sheet_cell(axes, result)
        axes.set_xlabel(f"{result.explanation.provenance.method}: IROF {irof:.2f}", size=8)
    title = line[0].set_title(prediction_text(first_result.explanation), loc="left", size=8)
    title.set_in_layout(False)
    return size
