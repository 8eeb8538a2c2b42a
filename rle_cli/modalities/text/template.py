"""--template: a text with {name} slots, whose own words are never perturbed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.textfiles import read_text

# Other braces, as in a JSON example, are the template's own. Doubled ones stand for one around a name.
_SLOT = re.compile(r"\{(\{\w[\w .-]*\})\}|\{(\w[\w .-]*)\}")


@dataclass(frozen=True)
class Template:
    text: str

    @classmethod
    def read(cls, given: str) -> "Template":
        """From the option's value: the text itself, or a file that holds it."""
        try:
            template = cls(read_text(Path(given)).rstrip("\n") if os.path.isfile(given) else given)
        except InputError as error:
            raise UsageError(f"--template {given} {error}") from error
        if not template.slots:
            raise UsageError(f"--template {given[:60]!r} is no file, or has no slot such as {{text}}")
        return template

    @property
    def slots(self) -> list[str]:
        return list(dict.fromkeys(match[2] for match in _SLOT.finditer(self.text) if match[2]))

    def fill(self, texts: Mapping[str, str]) -> str:
        return _SLOT.sub(lambda match: match[1] or texts[match[2]], self.text)

    def start_of(self, slot: str, texts: Mapping[str, str]) -> int:
        """Where a slot's text first stands in the filled template."""
        before = next(match.start() for match in _SLOT.finditer(self.text) if match[2] == slot)
        return len(Template(self.text[:before]).fill(texts))
