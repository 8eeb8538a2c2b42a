"""A text as an audit holds it: a string, or its `Fields`."""

import json

from typing_extensions import override

from rle_cli.audit.editor import Editor
from rle_cli.modalities.text.cutting import TextParts, within_window
from rle_cli.modalities.text.fields import Fields
from rle_cli.models.base import Model

Text = str | Fields


class TextEditor(Editor):
    """The untouched text is what fits in the model's window."""

    batch_size = 512
    kept_in_memory = 2048
    has_window = True

    @override
    def content(self, parts: TextParts) -> Text:
        return parts.content

    @override
    def key(self, content: Text) -> bytes:
        return json.dumps(self.batch([content])).encode()

    @override
    def batch(self, contents: list[Text]) -> list[str | dict[str, str]]:
        return [given if isinstance(given, str) else given.for_model() for given in contents]

    @override
    def shown(self, untouched: Text, edited: Text) -> tuple[str, str]:
        return str(untouched), str(edited)

    @override
    def within_window(self, content: Text, model: Model) -> Text:
        if model.takes_whole(self.batch([content])[0]):
            return content
        seen, _ = within_window(content, model)
        return seen


def free_texts(content: Text) -> dict[str, str]:
    """The texts that may be edited, by field. A plain text is one field without a name."""
    if isinstance(content, str):
        return {"": content}
    return {name: content.texts[name] for name in content.free}


def with_texts(content: Text, texts: dict[str, str]) -> Text:
    """A copy in which some of `free_texts` are changed."""
    if isinstance(content, str):
        return texts.get("", content)
    return content.with_texts(texts)
