"""The words and colour limits that every picture of a record shares."""

import numpy as np

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.render.lettering import fitted
from rle_cli.render.sheet import MARGIN, MUTED, Sheet
from rle_cli.results.record import Record
from rle_cli.results.wording import facts, prediction_text

TITLE_HEIGHT = 0.85


def draw_title(sheet: Sheet, record: Record) -> None:
    room = sheet.width - 2 * MARGIN
    details = facts(record)
    if not record.signal:
        details.insert(0, "NO SIGNAL")
    if record.input != record.text:
        details.append(printable(record.input.rpartition("/")[2], 60))
    sheet.text(MARGIN, 0.3, fitted(prediction_text(record), 13, room, True), 13, bold=True)
    sheet.text(MARGIN, 0.57, fitted(" · ".join(details), 8.5, room), 8.5, MUTED)


def colour_limit(record: Record, values: Array | list[float], stderr: list[float] | None = None) -> float:
    """The value that gets full colour. Noise never reaches it."""
    largest = float(np.max(np.abs(values), initial=0))
    if not record.signal:
        return max(1.0, 20 * largest)
    return max(largest, 8 * float(np.median(stderr or 0))) or 1.0
