"""A result's pictures by file name. Each modality's renderer has a function of that name, which makes the Figure."""

from typing import Any

from matplotlib.figure import Figure

from rle_cli.render import image, table, text
from rle_cli.render.style import in_style, rendered
from rle_cli.results.result import Result
from rle_cli.settings import ModalityName, PictureFormat

RENDERERS: dict[ModalityName, Any] = {"image": image, "text": text, "tabular": table}


def draw_picture(result: Result, name: str, suffix: PictureFormat) -> bytes:
    return rendered(suffix, getattr(RENDERERS[result.record.modality], name), result)


def make_figure(result: Result, name: str) -> Figure:
    with in_style():
        return getattr(RENDERERS[result.record.modality], name)(result)


def draw_pictures(result: Result, suffix: PictureFormat) -> dict[str, bytes]:
    return {f"{name}.{suffix}": draw_picture(result, name, suffix) for name in result.record.picture_names}
