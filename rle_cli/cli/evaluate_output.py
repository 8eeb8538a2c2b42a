"""What `rle evaluate` prints."""

from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.watching import RunWatcher
from rle_cli.evaluation.files import write_evaluation
from rle_cli.evaluation.running import Evaluated, run_evaluation
from rle_cli.evaluation.summary import readable_table, summarise
from rle_cli.settings import Settings


def run_evaluate(settings: Settings, output: console.Output) -> int:
    with RunProgress() as progress:
        watcher = RunWatcher(output, progress)

        def scored(entry: Evaluated) -> None:
            if output.as_json:
                with progress.paused():
                    output.json(entry.scores.row() | {"dir": str(entry.folder)})

        inputs = run_evaluation(settings, watcher, scored)
    if inputs:
        table = readable_table(summarise([[entry.scores for entry in entries] for entries in inputs]))
        console.print_table(console.make_console() if output.as_json else output.console, *table)
        console.note(
            f"Higher is better; ± is one standard error. Tables and pictures: {write_evaluation(inputs, settings)}"
        )
    return watcher.exit_status
