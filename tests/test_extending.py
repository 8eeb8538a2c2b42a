"""A model source, an objective, a method and a kind of field are one file each, and the package knows of none."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest

import rle_cli
from tests.support import ROOT

WITH_PLUGINS = (
    "import toy_source, toy_target, toy_method, toy_series, toy_captioned, rle_cli.cli.app as app; app.main()"
)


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
    names = [text.get_text() for text in axes.texts if text.get_text().startswith("from step")]
    assert names == ["from step 4", "from step 8", "from step 0"]
    widths = [bar.get_path().get_extents().width for bar in axes.patches if bar.get_fill()]
    assert [4 * width / widths[0] for width in widths] == pytest.approx([4, 1, 0])
    for command in (["report"], ["diff", "rle-out"], ["export", "--to", "all.csv"]):
        assert rle(command[0], "rle-out", *command[1:]).status == 0
    assert '"overlay":{"kind":"bars"}' in Path("rle-out/report.html").read_text()
    assert (folder / "explanation.json").read_bytes() == stored
    refused = rle("explain", "a.series", "--modality", "series").err
    assert ("--modality should be" in refused, "'tabular'" in refused) == (True, True)


CAPTIONED_MODEL = """
def f(batch):
    return [
        one["readings"][5] * ("spike" in one["caption"]) - one["readings"][9] / 2 + 3 * ("sharp" in one["caption"])
        for one in batch
    ]
"""


def test_fields_of_two_kinds_are_one_input():
    readings = [0, 0, 0, 0, 6, 6, 6, 6, 0, 0, 0, 0]
    Path("a.captioned").write_text("\n".join(["a sharp spike", *map(str, readings)]))
    Path("m.py").write_text(CAPTIONED_MODEL)

    def explain(*options):
        return json.loads(rle_with_plugins("explain", "a.captioned", "--model", "m.py:f", "--json", *options))

    record = explain()
    assert record["parts"] == ["from step 0", "from step 4", "from step 8", "a", "sharp", "spike"]
    assert record["joined"]["fields"] == ["readings"] * 3 + ["caption"] * 3
    assert record["joined"]["sections"]["readings"] == {"series": {"readings": readings}}
    # A masked reading is 2. So "spike" adds 2 alone, and shares a further 4 with the window that has the spike.
    assert record["attributions"] == pytest.approx([0, 4 / 2, 1, 0, 3, 2 + 4 / 2])
    rle_with_plugins("report", "rle-out")
    page = Path("rle-out/report.html").read_text()
    assert ("from step 4" in page, "sharp" in page) == (True, True)

    # The caption's own options count, so the stored result is not reused.
    assert explain("--unit", "sentence")["attributions"] == pytest.approx([0, 4 / 2, 1, 3 + 2 + 4 / 2])
    held = explain("--fixed", "caption", "--method", "rle")
    assert held["attributions"] == pytest.approx([0, 4, 1], abs=0.01)
