"""An evaluation's mean curves, and its sheet of every method on every input."""

import numpy as np
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.methods.registry import METHODS
from rle_cli.render.pictures import RENDERERS
from rle_cli.render.style import MUTED
from rle_cli.results.result import Result
from rle_cli.results.wording import prediction_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
METHOD_COLOURS = {
    "rle": "#d55e00", "rle-paper": "#e69f00", "ime": "#cc79a7", "lime": "#009e73", "shap": "#0072b2", "ig": "#56b4e9",
    "ih": "#000000", "shap-bpt": "#332288", "random": "#808080",
}  # fmt: skip


def curves_figure(removal: dict[str, Array], insertion: dict[str, Array], inputs: int) -> Figure:
    figure = Figure((9, 3.8))
    panels = ("Removal (lower is better)", "removed", removal), ("Insertion (higher is better)", "inserted", insertion)
    for axes, (title, verb, curves) in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
        for method, curve in curves.items():
            dashes = "-" if METHODS[method].reads_model else "--"
            axes.plot(np.linspace(0, 1, len(curve)), curve, dashes, color=METHOD_COLOURS.get(method), label=method)
        axes.set(title=title, xlabel=f"share of parts {verb}", xlim=(0, 1), ylim=(0, 1.02))
    figure.axes[0].set_ylabel(f"share of the prediction, mean of {inputs}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def sheet_figure(rows: list[list[tuple[Result, float]]]) -> Figure:
    """Each cell is a result and its IROF. Each has a colour scale of its own, as units differ."""
    figure, first, heights = Figure(), rows[0][0][0], []
    grid = figure.add_gridspec(len(rows), len(rows[0]) + (first.picture is not None))
    for line, row in zip(grid.subplots(squeeze=False), rows, strict=True):
        if (picture := row[0][0].picture) is not None:
            line[0].imshow(picture)
        for axes, (result, irof) in zip(line[-len(row) :], row, strict=True):
            width, height = RENDERERS[first.record.modality].sheet_cell(axes, result)
            axes.set_xlabel(f"{result.record.method}: IROF {irof:.2f}", size=8)
        line[0].set_title(prediction_text(row[0][0].record), loc="left", size=8).set_in_layout(False)
        heights.append(height)
    for axes in figure.axes:
        axes.set(xticks=[], yticks=[], frame_on=False)
    grid.set_height_ratios(heights)
    figure.supxlabel("red speaks for the class and blue against it, scaled in each cell", size=8, color=MUTED)
    figure.set_size_inches(max(4, grid.ncols * (width + 0.1)), sum(heights) + 0.5 * len(rows) + 0.3)
    return figure
