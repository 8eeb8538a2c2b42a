"""What `rle evaluate` prints."""

from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.watching import RunWatcher
from rle_cli.evaluation.files import write_evaluation
from rle_cli.evaluation.running import Evaluated, run_evaluation
from rle_cli.evaluation.summary import readable_table, summarise
from rle_cli.presentation.wording.runs import evaluation_text
from rle_cli.settings import Settings


def run_evaluate(settings: Settings, output: console.Output) -> int:
    """Score the methods, and print their table. Returns the exit status."""
    with RunProgress() as progress:
        watcher = RunWatcher(output, progress)

        def scored(entry: Evaluated) -> None:
            if output.as_json:
                with progress.paused():
                    output.json(entry.scores.row() | {"dir": str(entry.folder)})

        inputs = run_evaluation(settings, watcher, scored)
    if inputs:
        scores = [[entry.scores for entry in entries] for entries in inputs]
        header, rows = readable_table(summarise(scores))
        screen = console.make_console() if output.as_json else output.console
        console.print_table(screen, header, rows)
        folder = write_evaluation(inputs, settings)
        console.note(evaluation_text(folder))
    return watcher.exit_status
