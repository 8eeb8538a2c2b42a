"""The mean removal and insertion curves of an evaluation."""

import io

import numpy as np
from matplotlib.figure import Figure

from rle_cli.core import Array
from rle_cli.render.lettering import DPI

# Okabe and Ito's colours, which colour-blind readers can tell apart.
METHOD_COLOURS = {
    "rle": "#d55e00",
    "rle-paper": "#e69f00",
    "ime": "#cc79a7",
    "lime": "#009e73",
    "shap": "#0072b2",
    "ig": "#56b4e9",
    "ih": "#000000",
    "random": "#808080",
}


def draw_curves(removal: dict[str, Array], insertion: dict[str, Array], inputs: int) -> bytes:
    figure = Figure(figsize=(9, 3.8), dpi=DPI, layout="constrained")
    panels = (
        ("Removal (lower is better)", "removed", removal),
        ("Insertion (higher is better)", "inserted", insertion),
    )
    for axes, (title, verb, curves) in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
        for method, curve in curves.items():
            axes.plot(
                np.linspace(0, 1, len(curve)),
                curve,
                "--" if method == "random" else "-",
                color=METHOD_COLOURS[method],
                label=method,
            )
        axes.set(title=title, xlabel=f"share of parts {verb}", xlim=(0, 1), ylim=(0, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel(f"share of the prediction, mean of {inputs}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
