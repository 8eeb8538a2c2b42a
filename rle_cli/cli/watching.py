"""What `explain` and `evaluate` both show while they run."""

from collections import Counter

from typing_extensions import override

from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.plaintext import ending
from rle_cli.presentation.wording.runs import MODEL_CHANGED
from rle_cli.runtime.events import Done, Failed, Outcome, Watcher

_NAME_WIDTH = 120  # characters of an input's name, in front of a message


class RunWatcher(Watcher):
    """Moves the progress bar, prints errors and warnings, and counts the outcomes."""

    def __init__(self, output: console.Output, progress: RunProgress) -> None:
        self.output = output
        self.progress = progress
        self.counts: Counter[str] = Counter()  # explained, reused and failed
        self.inputs = 0
        self._misfits = 0
        self._said: set[str] = set()

    @override
    def planned(self, inputs: int, remark: str | None) -> None:
        self.inputs = inputs
        self.progress.planned(inputs)
        if remark:
            console.note(remark)

    @override
    def started(self, name: str, calls: int) -> None:
        self.progress.started(name, calls)

    @override
    def advance(self, calls: int) -> None:
        self.progress.advance(calls)

    @override
    def finished(self, outcomes: Outcome) -> None:
        if isinstance(outcomes, Failed):
            self._show_failure(outcomes)
            self.progress.finished(worked=outcomes.method is not None)
            return
        for done in outcomes:
            self.counts["reused" if done.reused else "explained"] += 1
            self._warn(done)
            self.show(done)
        self.progress.finished(worked=not all(done.reused for done in outcomes))

    @property
    def exit_status(self) -> int:
        """1 if an input failed. What suits no input at all is bad usage, and gives 2."""
        if self._misfits and self._misfits == self.counts.total():
            return 2
        return 1 if self.counts["failed"] else 0

    def show(self, done: Done) -> None:
        """Print a result; a command that has something to print overrides this."""

    def _show_failure(self, failed: Failed) -> None:
        self.counts["failed"] += 1
        if failed.misfit:
            self._misfits += 1
        name = ending(failed.input, _NAME_WIDTH) or "''"
        console.error(f"{name}: {failed.error}")
        if self.output.as_json:
            self.output.json({"input": failed.input, "error": failed.error})

    def _warn(self, done: Done) -> None:
        """What holds for a whole table or model is said once, not for each of a thousand rows."""
        name = ending(done.explanation.input.name, _NAME_WIDTH)
        if done.was_stale and MODEL_CHANGED not in self._said:
            self._said.add(MODEL_CHANGED)
            console.note(f"{name}: {MODEL_CHANGED}")
        for notice in done.explanation.notices:
            if notice.message not in self._said or notice.code == "no-signal":
                console.warning(f"{name}: {notice.message}")
        self._said.update(notice.message for notice in done.explanation.notices)
