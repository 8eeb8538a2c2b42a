"""From an input's content to the parts that its model sees."""

from dataclasses import dataclass
from typing import Any

from rle_cli.core import Parts
from rle_cli.errors import InputError, UsageError, cause
from rle_cli.inputs.items import Input
from rle_cli.models.base import Model
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Cut:
    parts: Parts
    original: Any = None  # the picture or the text, as the model sees it
    regions: Any = None  # the map of patches, or the words' spans
    values: list[str] | None = None  # a row's cells
    notes: tuple[str, ...] = ()


def cut_input(source: Input, model: Model, settings: Settings) -> Cut:
    cutter = {"image": _cut_picture, "text": _cut_text, "tabular": _cut_row}[source.modality]
    try:
        return cutter(source.content, model, settings)
    except (MemoryError, NotImplementedError, KeyError, ValueError) as error:  # a processor's or tokenizer's
        raise InputError(f"cannot be prepared for the model: {cause(error)}") from error


def _cut_picture(content: Any, model: Model, settings: Settings) -> Cut:
    from rle_cli.inputs.images import as_rgb, decode_image
    from rle_cli.inputs.patches import Patches, reference_picture

    notes: list[str] = []
    image, notes = decode_image(content) if isinstance(content, bytes) else (as_rgb(content, notes), notes)
    picture = model.prepare(image)
    patches = Patches(
        picture, settings.grid, reference_picture(picture, settings.reference or "mean", model.mean_colour)
    )
    return Cut(patches, picture, patches.slots, notes=tuple(notes))


def _cut_text(content: str, model: Model, settings: Settings) -> Cut:
    from rle_cli.inputs.words import Words, cut

    text = model.prepare(content)
    spans, unit = cut(text, settings.unit)
    notes = []
    if text != content:
        notes.append(
            f"The text is longer than the model's window; its first {len(text):,} of {len(content):,} characters were "
            "explained."
        )
    if settings.unit == "auto" and unit != "word":
        notes.append(f"The text is long, so its words were grouped into {len(spans)} phrases; --unit changes that.")
    mask = None
    if settings.reference == "mask":
        mask = getattr(model.tokenizer, "mask_token", None) or getattr(model.tokenizer, "unk_token", None)
        if mask is None:
            raise UsageError("--reference mask needs a model whose tokenizer has a mask token; use delete")
    return Cut(Words(text, spans, mask), text, spans, notes=tuple(notes))


def _cut_row(content: Any, model: Model, settings: Settings) -> Cut:
    from rle_cli.inputs.rows import Columns

    columns = Columns(content)
    return Cut(columns, values=columns.values)
