"""Keeping users' text inert wherever it is shown."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters, bidirectional overrides, lone surrogates, and the two that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# It begins as a formula may, but is read as a number. With a plus it is more often a telephone number, and stays text.
_NEGATIVE_NUMBER = re.compile(r"-([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


def printable(text: str, width: int | None = None) -> str:
    """One line with every control character spelled out, cut to `width` characters."""
    line = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], re.sub(r"[\t\n]+", " ", text))
    if width is None or len(line) <= width:
        return line
    return line[: width - 1] + "…"


def ending(name: str, width: int) -> str:
    """The same, cut in the middle: a path is told by its end."""
    line = printable(name)
    if len(line) <= width:
        return line
    front = width // 3
    back = width - front - 1
    return f"{line[:front]}…{line[-back:]}"


def is_right_to_left(text: str) -> bool:
    """By its first letter that has a direction, as Unicode's bidirectional algorithm decides a paragraph's."""
    for direction in map(unicodedata.bidirectional, text):
        if direction in ("L", "R", "AL"):
            return direction != "L"
    return False


def spreadsheet_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. A number stays a number."""
    line = printable(text)
    if line.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE_NUMBER.fullmatch(line):
        return f"'{line}"
    return line


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table in GitHub's Markdown, with every cell escaped."""
    lines = [map(markdown_text, header), ["---"] * len(header), *(map(markdown_text, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def markdown_text(text: str) -> str:
    """Text that makes no markup, link, mention, formula or emoji in GitHub's Markdown."""
    return html.escape(re.sub(r"([\\`*_\[\]|~$@]|:(?=\S))", r"\\\1", printable(text)), quote=False)
