"""--template: a text with {name} slots, whose own words are never perturbed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.textfiles import read_text

# Other braces, as in a JSON example, are the template's own. Doubled ones stand for one around a name.
_SLOT = re.compile(r"\{(?P<escaped>\{\w[\w .-]*\})\}|\{(?P<name>\w[\w .-]*)\}")
# What opens a turn in a chat format: a marker with or without a role's name, or a heading such as "### Response:".
_MARKER = r"(?:<[|\uff5c][^<>\n]+>|<\w*_turn>|</?think>)\w*"
_HEADING = r"^### [^\n{}]*:"


@dataclass(frozen=True)
class Template:
    """A text with slots, which an input's fields fill."""

    text: str

    @classmethod
    def read(cls, given: str) -> "Template":
        """From the option's value: the text itself, or a file that holds it."""
        text = given
        if os.path.isfile(given):
            try:
                text = _without_editors_newline(read_text(Path(given)))
            except InputError as error:
                raise UsageError(f"--template {given} {error}") from error
        template = cls(text)
        if not template.slots:
            raise UsageError(f"--template {given[:60]!r} is no file, or has no slot such as {{text}}")
        return template

    @property
    def slots(self) -> list[str]:
        """Their names, each once, in order."""
        return list(dict.fromkeys(match["name"] for match in _SLOT.finditer(self.text) if match["name"]))

    def fill(self, texts: Mapping[str, str]) -> str:
        """The text with each slot replaced by the text of its name."""
        return _SLOT.sub(lambda match: match["escaped"] or texts[match["name"]], self.text)

    def start_of(self, slot: str, texts: Mapping[str, str]) -> int:
        """Where a slot's text first stands in the filled template."""
        before = next(match.start() for match in _SLOT.finditer(self.text) if match["name"] == slot)
        return len(Template(self.text[:before]).fill(texts))


def _without_editors_newline(text: str) -> str:
    """Editors end a file with a line break. It is part of the template only if a chat format needs it there."""
    return text if _ends_by_opening_a_turn(text.rstrip("\n")) else text.removesuffix("\n")


def _ends_by_opening_a_turn(text: str) -> bool:
    """Whether the text ends with a turn's header, in a format whose headers are followed by a line break."""
    earlier, _, last_line = text.rpartition("\n")
    if re.search(f"{_HEADING}$", last_line):
        return bool(re.search(f"{_HEADING}$", earlier, re.MULTILINE))
    if not re.search(f"{_MARKER}$", last_line):
        return False
    is_only_marker = len(re.findall(_MARKER, text)) == 1
    return is_only_marker or bool(re.search(f"{_MARKER}\n", text))
