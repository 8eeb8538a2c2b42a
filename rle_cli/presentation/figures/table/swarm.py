"""One figure for a table's rows: a dot for each row and feature, coloured by the row's value."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.presentation.figures.style import MUTED
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.run_effects import TableEffects

# As many as fit a page.
_MOST_FEATURES = 15
_MOST_TARGETS = 4
_MOST_VECTOR_ROWS = 1000  # more dots make an SVG or a PDF slow to open
_VALUE_PALETTE = colormaps["viridis"].with_extremes(bad="#a6a6a6")


def swarm_figure(outputs: list[TableEffects]) -> Figure:
    """A panel for each explained output of one table. A binary classifier's two classes come as one."""
    panels = outputs[:_MOST_TARGETS]
    lines = min(len(panels[0].columns), _MOST_FEATURES)
    figure = Figure((7.5, 1.2 + len(panels) * (0.32 * lines + 0.7)))
    cells = pd.DataFrame([row for table in outputs for row in table.values])
    figure.suptitle(f"{printable(panels[0].name, 40)}: {len(cells):,} explanations", size=13, weight="bold")
    ranks = cells.apply(pd.to_numeric, errors="coerce").rank(pct=True).to_numpy()
    ranks_by_output = np.split(ranks, np.cumsum([len(table.values) for table in panels]))
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, table, own_ranks in zip(column, panels, ranks_by_output, strict=False):
        _draw_panel(axes, table.columns, table.attributions, own_ranks)
        axes.set_xlabel(f"{unit_text(table.example)} ({len(table.values):,} rows)")
    label = "the row's value, low to high (grey: a category or empty)"
    scale = ScalarMappable(cmap=_VALUE_PALETTE)
    figure.colorbar(scale, ax=column[-1], location="bottom", shrink=0.4, ticks=[], label=label)
    return figure


def _draw_panel(axes: Axes, features: list[str], attributions: Array, ranks: Array) -> None:
    """From (rows, features) attributions, and the ranks of the rows' values from 0 to 1."""
    rows = len(attributions)
    sizes = np.abs(attributions).mean(axis=0)
    shown = np.argsort(-sizes, kind="stable")[:_MOST_FEATURES]
    lines = range(len(shown))
    heights = np.array(lines) + np.random.default_rng(0).uniform(-0.3, 0.3, (rows, 1))  # so that dots hide few others
    colours = _VALUE_PALETTE(ranks[:, shown].ravel())
    axes.axvline(0, color=MUTED, linewidth=0.6)
    axes.scatter(attributions[:, shown], heights, 12, colours, linewidths=0, rasterized=rows > _MOST_VECTOR_ROWS)
    axes.set_yticks(lines, [printable(features[feature], 28) for feature in shown])
    means = axes.secondary_yaxis("right", ylabel="mean size")
    means.set_yticks(lines, [f"{size:.3g}" for size in sizes[shown]], color=MUTED)
    axes.set_ylim(len(shown) - 0.5, -0.5)
