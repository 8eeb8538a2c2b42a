"""One picture for a table's rows: a dot for each row and feature, coloured by the row's value."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.render.style import MUTED

_MOST_FEATURES, _MOST_TARGETS = 15, 4
_VALUE_PALETTE = colormaps["viridis"].with_extremes(bad="#a6a6a6")


def swarm_figure(
    name: str, features: list[str], units: list[str], attributions: Array, values: list[list[str]]
) -> Figure:
    """`units` says what each row explains; rows with different targets get panels of their own."""
    panels, shown = Counter(units).most_common(_MOST_TARGETS), min(len(features), _MOST_FEATURES)
    figure = Figure((7.5, 1.2 + len(panels) * (0.32 * shown + 0.7)))
    figure.suptitle(f"{printable(name, 40)}: {len(units):,} explanations", size=13, weight="bold")
    ranks = pd.DataFrame(values).apply(pd.to_numeric, errors="coerce").rank(pct=True).to_numpy()
    for axes, (unit, count) in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        members = np.array(units) == unit
        sizes = np.abs(attributions[members]).mean(axis=0)
        order = np.argsort(-sizes, kind="stable")[:shown]
        lines = np.arange(shown) + np.random.default_rng(0).uniform(-0.3, 0.3, (count, 1))
        axes.axvline(0, color=MUTED, linewidth=0.6)
        colours = _VALUE_PALETTE(ranks[members][:, order].ravel())
        axes.scatter(attributions[members][:, order], lines, 12, colours, linewidths=0, rasterized=count > 1000)
        axes.set_yticks(range(shown), [printable(features[k], 28) for k in order])
        means = axes.secondary_yaxis("right", ylabel="mean size")
        means.set_yticks(range(shown), [f"{size:.3g}" for size in sizes[order]], color=MUTED)
        axes.set(xlabel=f"{unit} ({count:,} rows)", ylim=(shown - 0.5, -0.5))
    label = "the row's value, low to high (grey: a category or empty)"
    figure.colorbar(ScalarMappable(cmap=_VALUE_PALETTE), ax=axes, location="bottom", shrink=0.4, ticks=[], label=label)
    return figure
