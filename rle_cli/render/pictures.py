"""A result's pictures by file name."""

import threading

from rle_cli.render import image_overlay, relations, waterfall, word_overlay
from rle_cli.results.result import Result

_DRAWING = threading.Lock()  # matplotlib is not thread-safe


def draw_overlay(result: Result) -> bytes:
    with _DRAWING:
        if result.picture is not None and result.heatmap is not None:
            return image_overlay.draw(result.record, result.picture, result.heatmap)
        return (word_overlay if result.record.modality == "text" else waterfall).draw(result.record)


def draw_pictures(result: Result) -> dict[str, bytes]:
    pictures = {"overlay.png": draw_overlay(result)}
    if result.record.relations is not None:
        with _DRAWING:
            pictures["relations.png"] = relations.draw(result.record, result.picture)
    return pictures
