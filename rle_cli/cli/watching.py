"""What `explain` and `evaluate` both show while they run."""

from collections import Counter

from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.plaintext import ending
from rle_cli.runtime.events import Done, Failed, Watcher

_STALE = "The model no longer answers as it did for the stored result. Each such result is made again."


class RunWatcher(Watcher):
    def __init__(self, output: console.Output, progress: RunProgress) -> None:
        self.output, self.progress = output, progress
        self.counts: Counter[str] = Counter()
        self.inputs = self._misfits = 0
        self._said: set[str] = set()
        self.started, self.advance = progress.started, progress.advance  # type: ignore[method-assign]

    def planned(self, inputs: int, remark: str | None) -> None:
        self.inputs = inputs
        self.progress.planned(inputs)
        if remark:
            console.note(remark)

    def finished(self, outcomes: list[Done] | Failed) -> None:
        if isinstance(outcomes, Failed):
            self.counts["failed"] += 1
            self._misfits += outcomes.misfit
            console.error(f"{ending(outcomes.input, 120) or repr('')}: {outcomes.error}")
            if self.output.as_json:
                self.output.json({"input": outcomes.input, "error": outcomes.error})
            self.progress.finished(worked=outcomes.method is not None)
            return
        for done in outcomes:
            self.counts["reused" if done.reused else "explained"] += 1
            self._warn(done)
            self.show(done)
        self.progress.finished(worked=not all(done.reused for done in outcomes))

    @property
    def exit_status(self) -> int:
        """What suits no input at all is bad usage."""
        return 2 if 0 < self._misfits == self.counts.total() else int(self.counts["failed"] > 0)

    def show(self, done: Done) -> None:
        """Print a result; a command that has something to print overrides this."""

    def _warn(self, done: Done) -> None:
        # What holds for a whole table or model is said once, not for each of a thousand rows.
        if done.was_stale and _STALE not in self._said:
            self._said.add(_STALE)
            console.note(f"{ending(done.explanation.input.name, 120)}: {_STALE}")
        for notice in done.explanation.notices:
            if notice.message not in self._said or notice.code == "no-signal":
                console.warning(f"{ending(done.explanation.input.name, 120)}: {notice.message}")
        self._said.update(notice.message for notice in done.explanation.notices)
