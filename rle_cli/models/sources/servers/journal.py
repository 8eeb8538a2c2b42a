"""A server's answers for the input in hand, on disk, so that an interrupted run does not pay for them again."""

import contextlib
import json
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rle_cli.core import sha256


class Journal:
    """Requests are kept only as hashes. A repeated one is an entry of its own, since a model may be random."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._asked, self._lock = path, Counter[str](), threading.Lock()
        self._known: dict[str, Any] = {}
        for line in path.read_text().splitlines() if path and path.exists() else ():
            with contextlib.suppress(ValueError):  # the last line of a killed run
                self._known |= json.loads(line)

    def recall(self, request: Any, ask: Callable[[], tuple[Any, int]]) -> tuple[Any, int]:
        """What `ask` gives: what was read from the reply, and its tokens."""
        with self._lock:
            self._asked[key := sha256(json.dumps(request).encode())] += 1
            key += f" {self._asked[key]}"
        if key in self._known:
            return self._known[key]
        answer = ask()
        if self._path and answer[0] is not None:  # what a server lacks today, it may have once it is mended
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._path.open("a") as file:
                file.write(f"\n{json.dumps({key: answer})}")
        return answer

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
        self._path, self._known = None, {}
