"""Keeping users' text inert wherever it is shown."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters, bidirectional overrides, lone surrogates, and the two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str, width: int | None = None) -> str:
    """One line with every control character spelled out, cut to `width` characters."""
    line = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"[\t\n]+", " ", text))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def ending(name: str, width: int) -> str:
    """The same, cut in the middle: a path is told by its end."""
    line = printable(name)
    return line if len(line) <= width else f"{line[: width // 3]}…{line[width // 3 + 1 - width :]}"


def is_right_to_left(text: str) -> bool:
    """By its first letter that has a direction, as Unicode's bidirectional algorithm decides a paragraph's."""
    return next((kind != "L" for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), False)


def spreadsheet_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    line = printable(text)
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(markdown_text, header), ["---"] * len(header), *(map(markdown_text, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def markdown_text(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]|~$@]|:(?=\S))", r"\\\1", printable(text)), quote=False)
