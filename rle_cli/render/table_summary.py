"""One picture for a table's rows: a dot for each row and feature, coloured by the row's value."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib import colormaps

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.render.lettering import text_width
from rle_cli.render.sheet import MARGIN, MUTED, Sheet
from rle_cli.render.waterfall import draw_axis

_MOST_FEATURES, _MOST_TARGETS = 15, 4
_ROW, _PLOT_WIDTH = 0.32, 4.6
_VALUE_PALETTE = colormaps["viridis"].with_extremes(bad="#a6a6a6")


def draw(name: str, features: list[str], units: list[str], attributions: Array, values: list[list[str]]) -> bytes:
    """`units` says what each row explains; rows with different targets get panels of their own."""
    panels = [unit for unit, _ in Counter(units).most_common(_MOST_TARGETS)]
    labels = [printable(feature, 28) for feature in features]
    shown = min(len(features), _MOST_FEATURES)
    left = MARGIN + max(text_width(label, 9) for label in labels) + 0.2
    panel = shown * _ROW + 0.75
    sheet = Sheet(left + _PLOT_WIDTH + 1.0, 0.7 + len(panels) * panel + 0.6)
    sheet.text(MARGIN, 0.3, f"{printable(name, 40)}: {len(units):,} explanations", 13, bold=True)
    sheet.text(sheet.width - MARGIN, 0.6, "mean size", 8, MUTED, align="right")
    ranks = pd.DataFrame(values).apply(pd.to_numeric, errors="coerce").rank(pct=True).to_numpy()
    jitter = np.random.default_rng(0).uniform(-0.1, 0.1, len(units))
    for position, unit in enumerate(panels):
        members = np.flatnonzero(np.array(units) == unit)
        effects = attributions[members]
        sizes = np.abs(effects).mean(axis=0)
        low = min(effects.min(), 0)
        span, top = (max(effects.max(), 0) - low) or 1, 0.7 + position * panel
        sheet.line([left - low / span * _PLOT_WIDTH] * 2, [top, top + shown * _ROW], MUTED)
        for line, feature in enumerate(np.argsort(-sizes, kind="stable")[:shown]):
            y = top + (line + 0.5) * _ROW
            sheet.text(left - 0.15, y, labels[feature], align="right")
            sheet.text(sheet.width - MARGIN, y, f"{sizes[feature]:.3g}", 8, MUTED, align="right")
            xs = left + (effects[:, feature] - low) / span * _PLOT_WIDTH
            sheet.dots(xs, y + jitter[members], 3.5, _VALUE_PALETTE(ranks[members, feature]))
        draw_axis(sheet, left, top + shown * _ROW + 0.05, _PLOT_WIDTH, low, span, f"{unit} ({len(members):,} rows)")
    bar = left + _PLOT_WIDTH / 2 - 1
    sheet.cells(bar, sheet.height - 0.55, 2, 0.1, _VALUE_PALETTE(np.linspace(0, 1, 50)[None]))
    sheet.text(
        bar + 1,
        sheet.height - 0.32,
        "the row's value, low to high (grey: a category or empty)",
        8,
        MUTED,
        align="center",
    )
    return sheet.png()
