"""Work in a process of its own, so that a crash or a hang costs one call and not the run.

This module stays quick to import, because every such process starts with it.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from rle_cli.errors import ModelError, RleError, cause

# multiprocessing would import the user's main script again, and `-m` would look for modules in the current folder.
_BOOT = "import sys; sys.path[:] = sys.argv[2:]; from rle_cli.child_process import serve; serve(int(sys.argv[1]))"
_POLL_SECONDS = 0.2  # how soon one process notices that the other has died
_SECONDS_TO_EXIT = 10  # for the user's exit handlers


class ChildLost(ModelError):
    """The process died or was killed for its silence. The next call starts a new one."""


class ChildProcess:
    """A process that holds one object, made there by `setup`, and runs tasks on it. It takes one caller at a time."""

    def __init__(self, setup: Callable[[], Any]) -> None:
        self._setup = setup
        self._process: subprocess.Popen[bytes] | None = None
        self._is_busy = False

    def start(self) -> bool:
        """Start the process unless it is running, and return whether it was started."""
        if self._process is not None:
            return False
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-u", "-c", _BOOT, str(theirs.fileno()), *map(str, sys.path)]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        self._connection = Connection(ours.detach())
        self._end = weakref.finalize(self, _end_process, self._process, self._connection)
        try:
            self._exchange(self._setup, None, None)
        except BaseException:
            self.close()
            raise
        return True

    def call(
        self,
        task: Callable[[Any, Any], Any],
        argument: Any,
        timeout: float | None = None,
        advance: Callable[[int], None] | None = None,
    ) -> Any:
        """`task(the held object, argument)`. `timeout` is the longest time without an answer or any progress."""
        self.start()
        return self._exchange((task, argument), timeout, advance)

    def close(self) -> None:
        """End the process: at once if it is at work, and otherwise after its exit handlers."""
        process = self._process
        self._process = None
        if process is None:
            return
        if self._is_busy:
            process.kill()
        self._end()

    def interrupt(self) -> None:
        """From another thread: end the process, so that a call that is under way raises ChildLost."""
        process = self._process
        if process is not None and self._is_busy:
            process.kill()
        else:
            self.close()

    def _exchange(self, request: Any, timeout: float | None, advance: Callable[[int], None] | None) -> Any:
        """Send a request. The child answers with any number of "progress" messages, then "returned" or "raised"."""
        self._is_busy = True
        try:
            self._connection.send(request)
            kind, value = self._receive(timeout)
            while kind == "progress":
                if advance:
                    advance(value)
                kind, value = self._receive(timeout)
        except (EOFError, ConnectionError):
            ending = self._describe_death()
            self.close()
            raise ChildLost(ending) from None
        except BaseException:  # a time-out or Ctrl-C: a late answer must not be taken for the next call's
            self.close()
            raise
        self._is_busy = False
        if kind == "raised":
            raise value
        return value

    def _receive(self, timeout: float | None) -> tuple[str, Any]:
        assert self._process
        waited = 0.0  # counted, since the clock also runs while the user has suspended rle
        while not self._connection.poll(_POLL_SECONDS):
            # A process that the child forked can keep the socket open after the child's death.
            if self._process.poll() is not None and not self._connection.poll():
                raise EOFError
            waited += _POLL_SECONDS
            if timeout is not None and waited > timeout:
                raise ChildLost(f"gave no answer within {timeout:.3g} s; if it is only slow, raise --timeout")
        return self._connection.recv()

    def _describe_death(self) -> str:
        assert self._process
        try:
            status = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return "closed its connection to rle"
        if status >= 0:
            return f"ended its process with exit status {status}"
        if status == -signal.SIGKILL:
            return "was killed with signal 9, as happens when memory runs out"
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"


def _end_process(process: "subprocess.Popen[bytes]", connection: Connection) -> None:
    connection.close()
    try:
        process.wait(_SECONDS_TO_EXIT)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


# All that follows runs in the child.

_parent: Connection
_sending = threading.Lock()


def report_progress(count: int) -> None:
    """For a task to call. It also starts the call's time-out anew."""
    _send("progress", count)


def serve(descriptor: int) -> None:
    """Answer the parent's requests until it closes the connection."""
    global _parent
    os.set_inheritable(descriptor, False)
    _parent = Connection(descriptor)
    del sys.argv[1:]
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent handles Ctrl-C
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    try:
        held = _Held()
        while True:
            kind, value = _outcome(held.handle, _parent.recv())
            _send(kind, value)
    except (EOFError, ConnectionError):
        return


class _Held:
    """The child's one object. The first request makes it, and each later one is a task for it."""

    def __init__(self) -> None:
        self._is_made = False
        self._object: Any = None

    def handle(self, request: Any) -> Any:
        if not self._is_made:
            self._object = request()
            self._is_made = True
            return None
        task, argument = request
        return task(self._object, argument)


def _outcome(handle: Callable[[Any], Any], request: Any) -> tuple[str, Any]:
    try:
        return "returned", handle(request)
    except (RleError, ModelError, MemoryError) as error:
        return "raised", error
    except (Exception, SystemExit) as error:  # the parent may be unable to unpickle it
        return "raised", ModelError(f"raised {cause(error)}")


def _send(kind: str, value: Any) -> None:
    with _sending:
        _parent.send((kind, value))


def _end_with_parent(parent_id: int) -> None:
    """After `kill -9`, an orphan in a long call would hold its memory for ever."""
    while os.getppid() == parent_id:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
