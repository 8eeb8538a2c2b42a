"""A photo's regions, the links between them, and the edits that were checked."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import distance_transform_edt

from rle_cli.core import Array, edited
from rle_cli.plaintext import printable
from rle_cli.render.style import INK, MARGIN, MUTED, colour, colour_limit, fitted, titled_figure
from rle_cli.results.numbers import with_error
from rle_cli.results.record import Interaction, Record
from rle_cli.results.result import Result
from rle_cli.results.summary import chance_text, edit_text, leading_pairs, pair_text, shown_pairs
from rle_cli.results.wording import claim_text, no_pairs_text, short_label

_WIDTH, _PHOTO, _THUMBNAIL = 10.0, 4.7, 1.45  # in inches
_DPI = 105  # its four photos would else make it the largest file of a result
_MOST = {"together": 4, "adjacent": 2}  # more links would hide one another
_DASHES: dict[str, Any] = {"together": "-", "adjacent": (0, (0.1, 1.7))}


def regions_figure(result: Result) -> Figure:
    record, picture = result.record, np.asarray(result.picture)
    ranked = sorted(shown_pairs(record), key=lambda pair: pair not in leading_pairs(record))
    pairs = [one for kind, most in _MOST.items() for one in [pair for pair in ranked if pair.kind == kind][:most]]
    figure = titled_figure(record, _WIDTH, _PHOTO + 0.2, *textwrap.wrap(record.summary or "", 140))
    figure.set_layout_engine("none")
    figure.set_dpi(_DPI)
    photo = _axes_at(figure, MARGIN, MARGIN, _PHOTO, _PHOTO)
    _draw_regions(photo, result, pairs)
    left = _PHOTO + 2.5 * MARGIN
    _list_pairs(_axes_at(figure, left, 2.55, _WIDTH - left - MARGIN, _PHOTO + MARGIN - 2.55), record, pairs)
    shown = [("the whole picture", picture, record.top_class, record.prediction)]
    for check in record.checks:
        kept = np.isin(result.regions, check.members) == (check.edit == "keep")
        shown.append((edit_text(record, check), edited(picture, kept), check.top_class, check.prediction))
    for position, (edit, pixels, top, prediction) in enumerate(shown if record.checks else ()):
        axes = _axes_at(figure, left + position * (_THUMBNAIL + 0.12), 0.62, _THUMBNAIL, _THUMBNAIL)
        axes.imshow(pixels, interpolation="none")
        chance = f"{fitted(short_label(record), 8.5, _THUMBNAIL - 0.65)}: {chance_text(record, prediction)}"
        axes.set_title(textwrap.fill(edit, 22), size=8.5, weight="normal", pad=4)
        answer = f"now {short_label(record, top)}" if top != record.top_class else "still the answer" * (position > 0)
        axes.set_xlabel(f"{chance}\n{fitted(answer, 8.5, _THUMBNAIL)}", color=INK)
    return figure


def label_places(regions: Array) -> Array:
    """(n, 2) the x and y of each region's innermost pixel."""
    depths = (distance_transform_edt(np.pad(regions == index, 1))[1:-1, 1:-1] for index in range(regions.max() + 1))
    return np.array([np.unravel_index(depth.argmax(), depth.shape)[::-1] for depth in depths])


def spotlit(picture: Any, regions: Array) -> Array:
    """The picture with all but the lettered regions paled."""
    return np.where((regions == regions.max())[..., None], 0.4 * picture + 140, picture).astype(np.uint8)


def _axes_at(figure: Figure, *inches: float) -> Axes:
    return figure.add_axes(tuple(inches / np.tile(figure.get_size_inches(), 2)), xticks=[], yticks=[], frame_on=False)


def _draw_regions(axes: Axes, result: Result, pairs: list[Interaction]) -> None:
    regions, places = result.record.regions or [], label_places(result.regions)
    limit = colour_limit(result.record, [region.effect for region in regions])
    axes.imshow(spotlit(result.picture, result.regions), interpolation="none")
    for index, (region, (x, y)) in enumerate(zip(regions, places, strict=True)):
        is_rest = index == len(regions) - 1
        for ink, width in () if is_rest else ((INK, 1.8), ("white", 0.8)):
            axes.contour(result.regions == index, [0.5], colors=ink, linewidths=width, zorder=3 - width / 2)
        strength = region.effect / limit
        badge = {"boxstyle": "round" if is_rest else "circle", "facecolor": colour(strength, 1), "edgecolor": INK}
        font: dict[str, Any] = {"size": 10, "weight": "bold", "color": "white" if abs(strength) > 0.55 else INK}
        axes.text(x, y, printable(region.name, 10), ha="center", va="center", bbox=badge, zorder=5, **font)
    for pair in reversed(pairs):
        start, end = places[pair.members[:2]]
        # The two kinds bend opposite ways, as one pair may be of both.
        along, bend = np.linspace(0, 1, 30)[:, None], 0.35 if pair.kind == "together" else -0.9
        link = start + along * (end - start) + bend * along * (1 - along) * (end - start)[::-1] * [-1, 1]
        axes.plot(*link.T, color="white", linewidth=6, zorder=4, scalex=False, scaley=False)
        axes.plot(*link.T, **_pen(pair), zorder=4, scalex=False, scaley=False)


def _list_pairs(axes: Axes, record: Record, pairs: list[Interaction]) -> None:
    axes.set(xlim=(0, 1), ylim=(8.6, -0.3))
    axes.text(0, 0.3, "What matters together", size=10, weight="bold")
    for row, pair in enumerate(pairs, 1):
        text = pair_text(record, pair)
        axes.plot([0.01, 0.07], [row + 0.15] * 2, **_pen(pair))
        axes.text(0.1, row + 0.3, fitted(text[0].upper() + text[1:], 9, 3.35), size=9)
        axes.text(1, row + 0.3, with_error(pair.value, pair.stderr), size=8, color=MUTED, ha="right")
    more = len(shown_pairs(record)) - len(pairs)
    note = (
        f"{more} more pair{'s' * (more > 1)} in explanation.json. " * (more > 0)
        if pairs
        else f"{no_pairs_text(record)} "
    )
    key = f"{note}The redder a letter, the more its region speaks for {claim_text(record)}; blue speaks against."
    axes.text(0, len(pairs) + 0.8, textwrap.fill(key, 78), size=8, color=MUTED, va="top")


def _pen(pair: Interaction) -> dict[str, Any]:
    ink = colour(0.8 * np.sign(pair.value), 1)
    return {"color": ink, "linewidth": 3.5, "linestyle": _DASHES[pair.kind], "dash_capstyle": "round"}
