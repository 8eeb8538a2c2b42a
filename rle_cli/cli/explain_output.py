"""What `rle explain` prints."""

from dataclasses import asdict

from rle_cli.cli import console, summary
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.watching import RunWatcher
from rle_cli.plaintext import printable
from rle_cli.results import format1, manifest
from rle_cli.results.ownership import refuse_clashes
from rle_cli.runtime.dry_run import foresee
from rle_cli.runtime.events import Done
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.row_summaries import RowSummaries
from rle_cli.runtime.runner import Runner
from rle_cli.settings import Settings

_SHOWN_IN_FULL = 5
_BOXES = "Some letters are in no font here, so the pictures show boxes; `rle report` uses your browser's fonts."


class _ExplainWatcher(RunWatcher):
    summaries: RowSummaries
    checks_fonts: bool

    def show(self, done: Done) -> None:
        self.summaries.add(done.explanation)
        if self.checks_fonts and not done.reused:
            from rle_cli.presentation.figures.style import lacks_letters

            if lacks_letters(done.explanation):
                self.checks_fonts = False
                console.warning(_BOXES)
        with self.progress.paused():
            if self.output.as_json:
                self.output.json(format1.to_json(done.explanation) | {"dir": str(done.folder)})
            else:
                self.output.console.print(
                    summary.in_full(done) if self.inputs <= _SHOWN_IN_FULL else summary.one_line(done)
                )


def run_explain(settings: Settings, output: console.Output) -> int:
    refuse_clashes(settings.out, "explain")
    with RunProgress() as progress, console.resumable():
        watcher, inputs = _ExplainWatcher(output, progress), Inputs(settings)
        watcher.summaries, watcher.checks_fonts = RowSummaries(), settings.pictures
        with Runner(settings, watcher) as runner:
            steps = runner.read(plan := runner.plan(inputs))
            watcher.planned(len(plan.items), plan.remark)
            with manifest.kept_store(settings.out, settings, plan.all_inputs) as store:
                runner.run(steps, store)
    if watcher.inputs != 1:
        counts = ", ".join(f"{count:,} {what}" for what, count in watcher.counts.items()) or "No inputs in this share"
        console.note(f"{counts}. Results are in {settings.out}; `rle report {settings.out}` makes one page of them.")
    for path in watcher.summaries.write(settings):
        console.note(f"All rows: {path}")
    return watcher.exit_status


def show_work(settings: Settings, output: console.Output) -> int:
    statuses, seconds, requests, tokens = [], 0.0, 0, 0
    for entry in foresee(settings):
        statuses.append(entry.status)
        seconds, requests, tokens = (
            seconds + entry.seconds,
            requests + (entry.requests or 0),
            tokens + (entry.tokens or 0),
        )
        if output.as_json:
            output.json({key: value for key, value in asdict(entry).items() if value is not None})
        else:
            output.console.print(
                f"{entry.status:<9} {printable(entry.input, 120)}"
                + (f": {printable(entry.error)}" if entry.error else "")
            )
    tally = ", ".join(f"{statuses.count(status):,} {status}" for status in ("to do", "finished", "failed"))
    time = f"Estimated time: about {console.duration(seconds)}"
    paid = f"At most {requests:,} requests and roughly {tokens:,} tokens; the server was not asked"
    paid += ". llama.cpp takes such a request for each of the answer's tokens"
    (console.note if output.as_json else output.console.print)(f"{tally}. {paid if requests else time}.")
    return int("failed" in statuses)
