"""How a run learns that the one before it died.

A model that runs inside rle's process takes the process with it when it crashes, and has to be killed when it hangs.
So each run leaves a mark in the output folder for as long as it lives. A run that finds a dead run's mark keeps the
model in a process of its own, where the same input fails by name and the others go on.
"""

import fcntl
import uuid
from pathlib import Path

from rle_cli.folders import WORK_FOLDER
from rle_cli.results.store import storing

_PREFIX = "running-"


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
