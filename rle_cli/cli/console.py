"""Lines for the terminal. Users' text is never read as markup or as an escape sequence."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rle_cli.plaintext import printable

_UNBOUNDED = 200  # columns, where no terminal sets them


def make_console(file: TextIO | None = None) -> Console:
    """A console that prints text as it is. Without a file, it writes to standard error."""
    return Console(file=file, stderr=file is None, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str, label: str = "", style: str = "") -> None:
    """A line on standard error, after a `label` in this rich `style`."""
    make_console().print(Text.assemble((label, style), printable(message)))


def error(message: str) -> None:
    """A line on standard error that begins with `error:`."""
    note(message, "error: ", "bold red")


def warning(message: str) -> None:
    """A line on standard error that begins with `warning:`."""
    note(message, "warning: ", "yellow")


class Output:
    """Standard output, kept for rle's own results."""

    def __init__(self, file: TextIO, as_json: bool) -> None:
        self._file = file
        self.as_json = as_json
        self.console = make_console(file)

    def json(self, fields: dict[str, Any]) -> None:
        """Print one object on a line of its own, at once."""
        print(json.dumps(fields), file=self._file, flush=True)


@contextlib.contextmanager
def reserved_output(as_json: bool) -> Iterator[Output]:
    """Whatever a model or a library prints meanwhile goes to standard error."""
    own: TextIO = sys.stdout
    if own is sys.__stdout__:
        # Native code and child processes write to descriptor 1, some only as the process ends, so it is not given back.
        own = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace")
        os.dup2(2, 1)
    output = Output(own, as_json)
    with contextlib.redirect_stdout(sys.stderr):
        yield output


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    """On Ctrl-C, say that the run can be taken up again."""
    try:
        yield
    except KeyboardInterrupt:
        note("Interrupted. Finished results are kept; run the same command to go on.")
        raise


def print_table(screen: Console, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print rows of plain text under a header. Only a terminal makes the cells wrap."""
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(Text, row))
    if not screen.is_terminal:
        screen.width = _UNBOUNDED
    screen.print(table, soft_wrap=False)


def duration(seconds: float) -> str:
    """Such as 45 s, 12 min or 2.5 h."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
