"""How a run learns that the one before it died.

A model that runs inside rle's process takes the process with it when it crashes, and has to be killed when it hangs.
So each run leaves a mark in the output folder for as long as it lives. A run that finds a dead run's mark keeps the
model in a process of its own, where the same input fails by name and the others go on.
"""

import fcntl
import time
import uuid
from pathlib import Path

from rle_cli.folders import WORK_FOLDER
from rle_cli.results.store import storing
from rle_cli.settings import Settings

_PREFIX = "running-"
_CALL_SECONDS = 120  # as a server's default --timeout
_OWN_WORK_SECONDS = 20  # for the fits and pictures between two model calls
_SECONDS_TO_SEEM_HUNG = 10  # Ctrl-C after so long a silence may have been pressed because the model hung


def silence_limit(settings: Settings) -> float:
    """After a run has died: how many seconds without a model call's end make a job count as hung."""
    return (settings.timeout or _CALL_SECONDS) + _OWN_WORK_SECONDS


class CrashWatch:
    """One run's dealings with the marks. Until it is opened, it leaves none."""

    def __init__(self) -> None:
        self._is_open = False
        self._mark: RunMark | None = None
        self._dead_marks: list[Path] = []
        self._last_progress = time.monotonic()

    @property
    def follows_a_dead_run(self) -> bool:
        """Whether this run has to be careful."""
        return bool(self._dead_marks)

    def open(self, settings: Settings) -> None:
        """Look for dead runs. A dry run explains nothing, and a cluster has its own processes."""
        self._is_open = True
        if not (settings.dry_run or settings.scheduler):
            self._dead_marks = dead_marks(settings.out)

    def mark(self, out: Path) -> None:
        """Put this run's mark in the output folder."""
        if self._is_open and self._mark is None:
            self._mark = RunMark(out)

    def note_progress(self) -> None:
        """The model has just been asked, or has answered."""
        self._last_progress = time.monotonic()

    def close(self, raised: type[BaseException] | None, has_lost_a_process: bool) -> None:
        """Remove the marks, but leave this run's if the next one should be careful."""
        if self._mark is None:
            return
        silence = time.monotonic() - self._last_progress
        seems_hung = raised is KeyboardInterrupt and silence > _SECONDS_TO_SEEM_HUNG
        is_unfinished = raised is not None and self.follows_a_dead_run
        if seems_hung or is_unfinished or has_lost_a_process:
            self._mark.leave()
        else:
            self._mark.remove()
        for path in self._dead_marks:
            path.unlink(missing_ok=True)


class RunMark:
    """A file that is locked while this run lives. The system lifts the lock however the process ends."""

    def __init__(self, out: Path) -> None:
        self._path = out / WORK_FOLDER / f"{_PREFIX}{uuid.uuid4().hex}"
        with storing(self._path):
            self._file = self._path.open("wb")
            fcntl.flock(self._file, fcntl.LOCK_EX)

    def remove(self) -> None:
        """The run has ended well."""
        self._path.unlink(missing_ok=True)
        self._file.close()

    def leave(self) -> None:
        """Have the next run take this one for dead."""
        self._file.close()


def dead_marks(out: Path) -> list[Path]:
    """The marks that no living run holds."""
    return [path for path in (out / WORK_FOLDER).glob(f"{_PREFIX}*") if _is_unlocked(path)]


def _is_unlocked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
