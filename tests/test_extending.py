"""A model source, an objective, a method and a kind of field are one file each, and the package knows of none."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest

import rle_cli
from tests.support import ROOT

WITH_PLUGINS = "import toy_source, toy_target, toy_method, toy_series, rle_cli.cli.app as app; app.main()"


def rle_with_plugins(*arguments):
    command = [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'tests/plugins')!r}); {WITH_PLUGINS}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stdout


def test_toys_run_through_the_command_line_and_their_results_open_without_them(rle):
    options = ("--text", "aaa ab bbb", "--model", "count:a", "--json")
    record = json.loads(rle_with_plugins("explain", *options, "--method", "occlusion"))
    assert (record["method"], record["target"]["label"], record["prediction"]) == ("occlusion", "share", 0.4)
    assert record["attributions"] == pytest.approx([0.4 - 1 / 6, 0.4 - 3 / 7, 0.4 - 4 / 6])
    assert rle_cli.load(record["dir"]).letter_count == {"letters": 4, "length": 10}
    assert (Path(record["dir"]) / "overlay.png").is_file()
    assert [rle(command, "rle-out").status for command in ("report", "redraw")] == [0, 0]
    assert "should be 'rle', 'rle-paper'" in rle("explain", "--text", "a", "--method", "occlusion").err


def test_a_new_kind_of_field_has_its_own_section_and_plot_and_opens_without_them(rle):
    readings = [0, 0, 0, 0, 6, 6, 6, 6, 0, 0, 0, 0]
    for name in ("a.series", "b.series"):
        Path(name).write_text("\n".join(map(str, readings)))
    Path("m.py").write_text("def f(batch): return [series[5] - series[9] / 2 for series in batch]")
    printed = rle_with_plugins("explain", "a.series", "b.series", "--model", "m.py:f", "--json")
    record = json.loads(printed.splitlines()[0])
    assert (record["modality"], record["series"]) == ("series", {"readings": readings})
    assert record["attributions"] == pytest.approx([0, 6 - 2, 2 / 2])
    folder = Path(record.pop("dir"))
    own_plot = (folder / "overlay.png").read_bytes()
    rle_with_plugins("report", "rle-out")
    assert base64.b64encode(own_plot).decode() in Path("rle-out/report.html").read_text()

    stored = (folder / "explanation.json").read_bytes()
    loaded = rle_cli.load(folder)
    assert (loaded.to_dict(), loaded.series) == (record, record["series"])
    (axes,) = loaded.figure().axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["from step 4", "from step 8", "from step 0"]
    assert [bar.get_width() for bar in axes.patches] == pytest.approx([4, 1, 0])
    for command in (["report"], ["diff", "rle-out"], ["export", "--to", "all.csv"]):
        assert rle(command[0], "rle-out", *command[1:]).status == 0
    assert '"overlay":{"kind":"bars"}' in Path("rle-out/report.html").read_text()
    assert (folder / "explanation.json").read_bytes() == stored
    refused = rle("explain", "a.series", "--modality", "series").err
    assert ("--modality should be" in refused, "'tabular'" in refused) == (True, True)
