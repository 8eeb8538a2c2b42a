"""A record's pairs as matrices."""

import numpy as np
from matplotlib.axes import Axes

from rle_cli.plaintext import printable
from rle_cli.render.style import FAINT, MUTED, PALETTE, colour_bar, colour_limit, text_width
from rle_cli.results.record import Pair, Record
from rle_cli.results.wording import crosses_fields, no_pairs_text, unit_text

_MOST_LABELS = 50
_HEADINGS = {"adjacent": "Effect of being adjacent", "together": "Effect of being present together"}


def pairs_of(record: Record, kind: str) -> tuple[list[Pair], float]:
    """The pairs of one kind, strongest first, and their colour limit."""
    pairs = [pair for pair in record.pairs if pair.kind == kind]
    return pairs, colour_limit(record, [pair.value for pair in pairs])


def legend(record: Record, reading: str = "") -> str:
    tested = "" if record.exact else " beyond the noise" if record.relations_stderr else ", not tested against noise"
    return f"Strongest pairs{tested}{reading}." if record.pairs else no_pairs_text(record)


def matrix_size(record: Record) -> float:
    """The side of a matrix with its labels."""
    labels = max(text_width(printable(part, 22), 8.5) for part in record.parts)
    return float(np.clip(0.24 * len(record.parts), 2.4, 5.5)) + labels + 0.3


def draw_matrix(axes: Axes, bar: Axes, record: Record, kind: str, stride: int = 0) -> None:
    """Only the pairs that stand out are coloured, unless the method has no errors. `stride` thins the labels."""
    n, (pairs, limit) = len(record.parts), pairs_of(record, kind)
    values = np.array(record.relations) if record.relations_stderr is None and record.signal else np.zeros((n, n))
    for pair in pairs:
        values[pair.parts] = values[pair.parts[::-1]] = pair.value
    np.fill_diagonal(values, np.nan)  # own effects are in the overlay
    axes.imshow(values, PALETTE.with_extremes(bad=FAINT), vmin=-limit, vmax=limit, interpolation="none")
    ticks = range(0, n, stride or -(-n // _MOST_LABELS))
    labels, size = [printable(record.parts[part], 22) for part in ticks], min(8.5, 330 / len(ticks))
    axes.set_xticks(ticks, labels, size=size, rotation=90)
    axes.set_yticks(ticks, labels, size=size)
    for part in range(1, n):
        if crosses_fields(record, (part - 1, part)):
            axes.axhline(part - 0.5, color=MUTED, linewidth=0.6)
            axes.axvline(part - 0.5, color=MUTED, linewidth=0.6)
    axes.tick_params(length=0, labelcolor=MUTED)
    axes.set(title=_HEADINGS[kind], frame_on=False)
    colour_bar(bar, limit, unit_text(record))
