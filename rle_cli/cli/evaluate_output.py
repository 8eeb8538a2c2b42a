"""What `rle evaluate` prints."""

from rich import box
from rich.table import Table

from rle_cli.analysis.evaluation import readable_table, summarise
from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.watching import RunWatcher
from rle_cli.run.evaluating import Evaluated, run_evaluation
from rle_cli.run.evaluation_files import write_evaluation
from rle_cli.settings import Settings

_UNBOUNDED = 200


def run_evaluate(settings: Settings, output: console.Output) -> int:
    with RunProgress() as progress:
        watcher = RunWatcher(output, progress)

        def scored(entry: Evaluated) -> None:
            if output.as_json:
                with progress.paused():
                    output.json(entry.scores.row() | {"dir": str(entry.folder)})

        inputs = run_evaluation(settings, watcher, scored)
    if inputs:
        header, rows = readable_table(summarise([[entry.scores for entry in entries] for entries in inputs]))
        table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*row)
        screen = console.make_console() if output.as_json else output.console
        if not screen.is_terminal:
            screen.width = _UNBOUNDED
        screen.print(table, soft_wrap=False)
        console.note(
            f"Higher is better; ± is one standard error. Tables and pictures: {write_evaluation(inputs, settings)}"
        )
    return watcher.exit_status
