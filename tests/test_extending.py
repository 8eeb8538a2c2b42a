"""A model source, an objective and a method are one file each, and nothing else has to know of them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

WITH_PLUGINS = "import toy_source, toy_objective, toy_method, rle_cli.cli.app as app; app.main()"


def rle_with_plugins(*arguments):
    command = [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'tests/plugins')!r}); {WITH_PLUGINS}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stdout


def test_toys_run_through_the_command_line_and_their_results_open_without_them(rle):
    options = ("--text", "aaa ab bbb", "--model", "count:a", "--json")
    record = json.loads(rle_with_plugins("explain", *options, "--method", "occlusion"))
    assert (record["method"], record["target"]["label"], record["prediction"]) == ("occlusion", "share", 0.4)
    assert record["attributions"] == pytest.approx([0.4 - 1 / 6, 0.4 - 3 / 7, 0.4 - 4 / 6])
    assert (Path(record["dir"]) / "overlay.png").is_file()
    assert [rle(command, "rle-out").status for command in ("report", "redraw")] == [0, 0]
    assert "should be 'rle', 'rle-paper'" in rle("explain", "--text", "a", "--method", "occlusion").err
