"""A photo's regions, the links between them, and the edits that were checked."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import distance_transform_edt

from rle_cli.core import Array, edited
from rle_cli.core.sections import Interaction, RegionsSection
from rle_cli.plaintext import printable
from rle_cli.presentation.figures.style import INK, MARGIN, MUTED, colour, colour_limit, fitted, titled_figure
from rle_cli.presentation.wording.checks import edit_text
from rle_cli.presentation.wording.names import capitalised
from rle_cli.presentation.wording.numbers import counted, with_error
from rle_cli.presentation.wording.pairs import leading_pairs, no_pairs_text, pair_text
from rle_cli.presentation.wording.prediction import chance_text, claim_text, short_label
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result

# The photo is on the left. On the right, the list of pairs stands above a row of thumbnails. All in inches.
_WIDTH = 10.0
_PHOTO = 4.7
_THUMBNAIL = 1.45
_RIGHT_SIDE = _PHOTO + 2.5 * MARGIN
_LIST_BOTTOM = 2.55
_THUMBNAILS_BOTTOM = 0.62

_DPI = 105  # its four photos would else make it the largest file of a result
_MOST_LINKS = {"together": 4, "adjacent": 2}  # more would hide one another
_DASHES: dict[str, Any] = {"together": "-", "adjacent": (0, (0.1, 1.7))}
_BENDS = {"together": 0.35, "adjacent": -0.9}  # opposite ways, as one pair may be of both kinds


def regions_figure(result: Result, regions: RegionsSection) -> Figure:
    """The lettered photo, what matters together, and the checks' pictures."""
    explanation = result.explanation
    pairs = _drawn_pairs(explanation)
    figure = titled_figure(explanation, _WIDTH, _PHOTO + 0.2, *textwrap.wrap(explanation.summary or "", 140))
    figure.set_layout_engine("none")
    figure.set_dpi(_DPI)
    _draw_regions(_axes_at(figure, MARGIN, MARGIN, _PHOTO, _PHOTO), result, regions, pairs)
    list_width = _WIDTH - _RIGHT_SIDE - MARGIN
    list_height = _PHOTO + MARGIN - _LIST_BOTTOM
    _list_pairs(_axes_at(figure, _RIGHT_SIDE, _LIST_BOTTOM, list_width, list_height), explanation, pairs)
    if explanation.checks:
        _draw_checks(figure, result)
    return figure


def label_places(region_map: Array) -> Array:
    """(regions, 2) the x and y of each region's innermost pixel, from (H, W) indices."""
    places = []
    for index in range(region_map.max() + 1):
        # The padding makes the picture's edge a region's edge too.
        depth = distance_transform_edt(np.pad(region_map == index, 1))[1:-1, 1:-1]
        y, x = np.unravel_index(depth.argmax(), depth.shape)
        places.append((x, y))
    return np.array(places)


def _drawn_pairs(explanation: Explanation) -> list[Interaction]:
    """A few of each kind, beginning with the one that the summary tells."""
    leading = leading_pairs(explanation)
    ranked = sorted(explanation.shown_interactions, key=lambda pair: pair not in leading)
    drawn = []
    for kind, most in _MOST_LINKS.items():
        drawn += [pair for pair in ranked if pair.kind == kind][:most]
    return drawn


def _axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Bare axes, placed in inches."""
    across, down = figure.get_size_inches()
    box = (left / across, bottom / down, width / across, height / down)
    return figure.add_axes(box, xticks=[], yticks=[], frame_on=False)


def _draw_regions(axes: Axes, result: Result, regions: RegionsSection, pairs: list[Interaction]) -> None:
    picture = np.asarray(result.picture)
    region_map = np.asarray(result.region_map)
    places = label_places(region_map)
    limit = colour_limit(result.explanation, [region.effect for region in regions.items])
    paled = np.where((region_map == regions.rest)[..., None], 0.4 * picture + 140, picture)
    axes.imshow(paled.astype(np.uint8), interpolation="none")
    for index, region in enumerate(regions.items):
        is_rest = index == regions.rest
        if not is_rest:
            _draw_outline(axes, region_map == index)
        _draw_badge(axes, places[index], region.name, region.effect / limit, "round" if is_rest else "circle")
    for pair in reversed(pairs):
        start, end = places[pair.members[:2]]
        _draw_link(axes, start, end, pair)


def _draw_outline(axes: Axes, inside: Array) -> None:
    """Around the (H, W) pixels: white on dark, which shows on any photo."""
    for ink, width in ((INK, 1.8), ("white", 0.8)):
        axes.contour(inside, [0.5], colors=ink, linewidths=width, zorder=3 - width / 2)


def _draw_badge(axes: Axes, place: Array, name: str, strength: float, shape: str) -> None:
    x, y = place
    axes.text(
        x,
        y,
        printable(name, 10),
        ha="center",
        va="center",
        bbox={"boxstyle": shape, "facecolor": colour(strength, 1), "edgecolor": INK},
        zorder=5,
        size=10,
        weight="bold",
        color="white" if abs(strength) > 0.55 else INK,
    )


def _draw_link(axes: Axes, start: Array, end: Array, pair: Interaction) -> None:
    """A parabola between two (2,) points."""
    along = np.linspace(0, 1, 30)[:, None]
    chord = end - start
    normal = np.array([-chord[1], chord[0]])
    xs, ys = (start + along * chord + _BENDS[pair.kind] * along * (1 - along) * normal).T
    axes.plot(xs, ys, color="white", linewidth=6, zorder=4, scalex=False, scaley=False)
    axes.plot(xs, ys, **_pen(pair), zorder=4, scalex=False, scaley=False)


def _pen(pair: Interaction) -> dict[str, Any]:
    ink = colour(0.8 * np.sign(pair.value), 1)
    return {"color": ink, "linewidth": 3.5, "linestyle": _DASHES[pair.kind], "dash_capstyle": "round"}


def _list_pairs(axes: Axes, explanation: Explanation, pairs: list[Interaction]) -> None:
    axes.set(xlim=(0, 1), ylim=(8.6, -0.3))  # one unit down is one row
    axes.text(0, 0.3, "What matters together", size=10, weight="bold")
    for row, pair in enumerate(pairs, 1):
        axes.plot([0.01, 0.07], [row + 0.15, row + 0.15], **_pen(pair))
        axes.text(0.1, row + 0.3, fitted(capitalised(pair_text(explanation, pair)), 9, 3.35), size=9)
        axes.text(1, row + 0.3, with_error(pair.value, pair.stderr), size=8, color=MUTED, ha="right")
    key = f"The redder a letter, the more its region speaks for {claim_text(explanation)}; blue speaks against."
    not_drawn = len(explanation.shown_interactions) - len(pairs)
    if not pairs:
        key = f"{no_pairs_text(explanation)} {key}"
    elif not_drawn:
        key = f"{counted(not_drawn, 'more pair')} in explanation.json. {key}"
    axes.text(0, len(pairs) + 0.8, textwrap.fill(key, 78), size=8, color=MUTED, va="top")


def _draw_checks(figure: Figure, result: Result) -> None:
    """The whole picture, and then each check's."""
    explanation = result.explanation
    picture = np.asarray(result.picture)
    caption = _caption(explanation, explanation.prediction.value, "")
    _draw_thumbnail(figure, 0, picture, "the whole picture", caption)
    for position, check in enumerate(explanation.checks, 1):
        is_member = np.isin(np.asarray(result.region_map), check.members)
        kept = is_member if check.edit == "keep" else ~is_member
        outcome = "still the answer"
        if check.top_class != explanation.prediction.top_class:
            outcome = f"now {short_label(explanation, check.top_class)}"
        caption = _caption(explanation, check.prediction, outcome)
        _draw_thumbnail(figure, position, edited(picture, kept), edit_text(explanation, check), caption)


def _caption(explanation: Explanation, prediction: float, outcome: str) -> str:
    label = fitted(short_label(explanation), 8.5, _THUMBNAIL - 0.65)
    return f"{label}: {chance_text(explanation, prediction)}\n{fitted(outcome, 8.5, _THUMBNAIL)}"


def _draw_thumbnail(figure: Figure, position: int, pixels: Array, title: str, caption: str) -> None:
    left = _RIGHT_SIDE + position * (_THUMBNAIL + 0.12)
    axes = _axes_at(figure, left, _THUMBNAILS_BOTTOM, _THUMBNAIL, _THUMBNAIL)
    axes.imshow(pixels, interpolation="none")
    axes.set_title(textwrap.fill(title, 22), size=8.5, weight="normal", pad=4)
    axes.set_xlabel(caption, color=INK)
