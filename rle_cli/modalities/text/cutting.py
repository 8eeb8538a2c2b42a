"""From a text or its fields to the parts that a method perturbs, within the model's window."""

import bisect

from rle_cli import limits
from rle_cli.errors import InputError
from rle_cli.modalities.base import Viewer
from rle_cli.modalities.text.fields import Fields, FieldWords
from rle_cli.modalities.text.words import Words, cut
from rle_cli.notices import Notice
from rle_cli.settings import Unit

TextParts = Words | FieldWords


def within_window(content: str | Fields, model: Viewer) -> tuple[str | Fields, tuple[Notice, ...]]:
    """What the model sees of it, and a warning if that is not all."""
    if isinstance(content, str):
        text = model.prepare(content)
        return text, () if text == content else (_cut_short("its first", text, content),)
    if model.takes_whole(content.for_model()):
        return content, ()

    def shortened(most: int) -> Fields:
        """No free field is longer than `most`, and none ends within a word if it has spaces."""
        heads = {name: content.texts[name][: most + 1] for name in content.free if len(content.texts[name]) > most}
        return content.with_texts({name: head.rpartition(" ")[0].rstrip() or head[:-1] for name, head in heads.items()})

    longest = max(len(content.texts[name]) for name in content.free)
    most = bisect.bisect(range(longest), False, key=lambda most: not model.takes_whole(shortened(most).for_model())) - 1
    if most < 1:
        raise InputError("has fixed text that alone fills the model's window")
    kept = shortened(most)
    changed = [name for name in content.free if kept.texts[name] != content.texts[name]]
    return kept, tuple(_cut_short(f"of {name!r}, the first", kept.texts[name], content.texts[name]) for name in changed)


def _cut_short(which: str, kept: str, whole: str) -> Notice:
    explained = f"{which} {len(kept):,} of {len(whole):,} characters were explained"
    return Notice("window", f"The text is longer than the model's window; {explained}.")


def parts_of(content: str | Fields, unit: Unit, most: int, mask: str | None = None) -> TextParts:
    """`most` is how many words `auto` takes before it groups them. Long fields are grouped first."""
    texts = {"": content} if isinstance(content, str) else {name: content.texts[name] for name in content.free}
    spans, is_grouped = {}, False
    for name in sorted(texts, key=lambda name: len(texts[name])):
        spans[name], used = cut(texts[name], unit, most)
        most, is_grouped = most - len(spans[name]), is_grouped or (unit == "auto" and used != "word")
    if (count := sum(map(len, spans.values()))) > limits.WORD_PARTS and unit != "auto":
        raise InputError(f"has {count:,} {unit}s and the limit is {limits.WORD_PARTS}; use --unit auto")
    spans = {name: spans[name] for name in texts}
    parts = Words(content, spans[""], mask) if isinstance(content, str) else FieldWords(content, spans, mask)
    parts.is_grouped = is_grouped
    return parts
