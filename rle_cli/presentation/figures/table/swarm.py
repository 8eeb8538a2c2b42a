"""One figure for a table's rows: a dot for each row and feature, coloured by the row's value."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.presentation.figures.style import MUTED

# As many as fit a page.
_MOST_FEATURES = 15
_MOST_TARGETS = 4
_MOST_VECTOR_ROWS = 1000  # more dots make an SVG or a PDF slow to open
_VALUE_PALETTE = colormaps["viridis"].with_extremes(bad="#a6a6a6")


def swarm_figure(
    name: str, features: list[str], units: list[str], attributions: Array, values: list[list[str]]
) -> Figure:
    """From (rows, features) attributions and cells. Rows with different `units` explain different targets.

    Each target gets a panel of its own.
    """
    panels = Counter(units).most_common(_MOST_TARGETS)
    lines = min(len(features), _MOST_FEATURES)
    figure = Figure((7.5, 1.2 + len(panels) * (0.32 * lines + 0.7)))
    figure.suptitle(f"{printable(name, 40)}: {len(units):,} explanations", size=13, weight="bold")
    numbers = pd.DataFrame(values).apply(pd.to_numeric, errors="coerce")
    ranks = numbers.rank(pct=True).to_numpy()
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (unit, count) in zip(column, panels, strict=True):
        is_member = np.array(units) == unit
        _draw_panel(axes, features, attributions[is_member], ranks[is_member])
        axes.set_xlabel(f"{unit} ({count:,} rows)")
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
