"""The `rle` command: its subcommands, and errors turned into one line and an exit status."""

import atexit
import contextlib
import gc
import os
import sys
from typing import Annotated

import typer

from rle_cli import __version__
from rle_cli.cli import audit, console, diff, evaluate, explain, export, redo, report
from rle_cli.errors import RleError, cause

INTERRUPTED = 130  # 128 + SIGINT, as shells report it

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(explain.explain)
app.command()(audit.audit)
app.command()(evaluate.evaluate)
app.command()(report.report)
app.command()(export.export)
app.command()(diff.diff)
app.command()(redo.redraw)
app.command()(redo.refit)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rle {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Explain any image, text or table model: which parts mattered, and which pairs.

    Try: rle explain photo.jpg --model resnet50
    """


def _prepare_process() -> None:
    # Read by the hub's client on import. Its advice and bars would bury rle's own lines.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    atexit.register(gc.freeze)  # or Python spends a third of a second collecting what the exit frees anyway
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]  # for a legacy code page


def main(arguments: list[str] | None = None) -> None:
    """Run a command line, by default the process's own, and exit with its status."""
    _prepare_process()
    try:
        app(arguments, prog_name="rle")
    except RleError as error:
        console.error(str(error))
        sys.exit(error.exit_status)
    except MemoryError:
        console.error("out of memory; try fewer --permutations or a smaller --batch-size")
        sys.exit(1)
    except OSError as error:  # every file that rle opens has its own message, which leaves standard output
        console.error(f"cannot write {error.filename or 'the output'}: {cause(error)}")
        os._exit(1)  # Python would try the same write again on its way out
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
