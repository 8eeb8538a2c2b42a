import os
import pty
import subprocess
import sys

import pytest

from tests.support import toy

pytestmark = pytest.mark.slow

RUN = ("explain", "--text", "the film was not bad", "--permutations", "900")


def test_the_summary_gives_the_prediction_parts_pairs_and_files(rle):
    ran = rle(*RUN, *toy("sentiment"))
    lines = [line.strip() for line in ran.out.splitlines()]
    assert lines[1] == "positive, probability 0.881"
    assert lines[lines.index("top parts") + 1].startswith("not")
    assert lines[lines.index("side by side") + 1].startswith("not → bad")
    assert os.path.isfile(lines[-1].removeprefix("files: ") + "/overlay.png")
    assert "\x1b" not in ran.err
    assert "\r" not in ran.err


def test_a_terminal_gets_a_bar_with_the_time_left():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "rle_cli", *RUN, *toy("slow_sentiment"), "--batch-size", "50", "--no-pictures"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    ):
        os.close(terminal)
        shown = b""
        try:
            while chunk := os.read(screen, 4096):
                shown += chunk
        except OSError:  # Linux's way to say that the other end has closed
            pass
    assert "━" in shown.decode()
    assert "s left" in shown.decode()
