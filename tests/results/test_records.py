import json
import shutil
from pathlib import Path

import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import rle_cli
from rle_cli.results import format1
from tests.support import FIXTURES, ROOT, bright_corner, encoded, stored_records, toy

SCHEMA = json.loads((ROOT / "docs/explanation.schema.json").read_text())
STORED = sorted(path.parent for path in FIXTURES.glob("format-1/*/explanation.json"))


def test_the_published_schema_is_the_records():
    assert format1.json_schema() == SCHEMA, "run: make schema"


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_format_1_opens_whole(folder):
    stored = json.loads((folder / "explanation.json").read_text())
    jsonschema.validate(stored, SCHEMA)
    loaded = rle_cli.load(folder)
    assert (loaded.method_revision, loaded.geometry.n, len(loaded.warning_codes)) == (
        1,
        len(loaded.parts),
        len(loaded.warnings),
    )
    whole = 2 if loaded.method == "ime" else 1
    assert sorted(one.value for one in loaded.interactions) == sorted(whole * pair.value for pair in loaded.pairs)
    assert {key: value for key, value in loaded.to_dict().items() if key in stored} == stored
    assert loaded._repr_png_().startswith(b"\x89PNG")


@pytest.mark.slow
def test_format_1_is_reported_diffed_and_redrawn(rle):
    assert {rle_cli.load(folder).modality for folder in STORED} == {"image", "text", "tabular"}
    shutil.copytree(FIXTURES / "format-1", "copy")
    assert [rle(command, "copy").status for command in ("report", "redraw")] == [0, 0]
    assert (
        Path("copy/report.html").read_text().count('id="detail-')
        == len(list(Path("copy").glob("*/overlay.png")))
        == len(STORED)
    )
    ran = rle("diff", FIXTURES / "format-1", "copy")
    assert (ran.status, f"{len(STORED)} results matched" in ran.out) == (0, True)


@pytest.mark.parametrize(
    "folder", [path for path in STORED if (path / "samples.npz").exists()], ids=lambda path: path.name
)
def test_samples_of_an_older_revision_are_not_refitted_and_the_error_says_what_to_do(rle, folder):
    shutil.copytree(folder, Path("copy", folder.name))
    ran = rle("refit", "copy", "--out", "again")
    error = " ".join(ran.err.split())
    assert ran.status == 1
    assert f"samples of revision 1 of --method {rle_cli.load(folder).method}" in error
    assert "explain it again: run rle explain" in error
    assert not Path("again", folder.name).exists()


@pytest.mark.parametrize("method", ["rle", "ime"])
def test_a_together_value_is_the_whole_effect_in_every_method(method):
    def both(texts):
        return [3.0 * ("good" in text and "not" in text) for text in texts]

    (found,) = rle_cli.explain("good it was not bad at all", both, method=method).interactions
    assert (found.of, found.members, found.kind, found.value) == (
        "parts",
        [0, 3],
        "together",
        pytest.approx(3, abs=0.05),
    )


def test_a_newer_format_is_refused_by_name(rle):
    shutil.copytree(STORED[0], "runs/new")
    Path("runs/new/explanation.json").write_text('{"format": 2}')
    for arguments in (("report", "runs"), ("diff", "runs", "runs")):
        ran = rle(*arguments)
        assert ran.status
        assert "has format 2" in ran.err
        assert "upgrade rle" in ran.err


@given(
    st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1, max_size=5), st.text()
)
def test_any_record_is_read_as_it_was_written(parts, name):
    names, values = map(list, zip(*parts, strict=True))
    fields = {
        key: value
        for key, value in json.loads((STORED[0] / "explanation.json").read_text()).items()
        if not isinstance(value, list)
    }
    fields["geometry"] = {"kind": "spans", "n": len(names)}
    record = format1.Record(
        **fields | {"input": name, "parts": names, "attributions": values, "relations": [values] * len(values)}
    )
    explanation = format1.parse(json.dumps(record.model_dump(mode="json")).encode())
    assert format1.to_record(explanation) == record
    assert format1.parse(format1.dump(explanation)) == explanation


def test_a_folder_holds_the_same_numbers_in_every_file(rle):
    record = rle("explain", "--text", "it was not bad", *toy("sentiment"), "--json").record
    folder = Path(record.pop("dir"))
    jsonschema.validate(record, SCHEMA)
    assert json.loads((folder / "explanation.json").read_text()) == record
    assert pd.read_csv(folder / "attributions.csv")["attribution"].tolist() == pytest.approx(record["attributions"])
    relations = pd.read_csv(folder / "relations.csv", index_col=0)
    assert relations.to_numpy() == pytest.approx(np.array(record["relations"]).T)
    graph = nx.read_graphml(folder / "relations.graphml")
    assert graph.nodes["2"]["label"] == "not"
    assert graph.edges["2", "3"]["effect"] == pytest.approx(relations.loc["not", "bad"], abs=1e-5)


@pytest.mark.parametrize("method", ["rle", "rle-paper"])
def test_a_refit_needs_no_model_and_gives_the_same_record(rle, toy_calls, method):
    Path("a.png").write_bytes(encoded(bright_corner()))
    options = ("--method", method, "--permutations", 150, "--runs", 2, "--no-pictures")
    rle("explain", "a.png", *toy("corner"), "--grid", 3, "--image-size", 56, *options)
    rle("explain", "--text", "it was not bad", *toy("sentiment"), *options)
    calls = toy_calls()
    assert rle("refit", "rle-out", "--out", "again").status == 0
    assert stored_records("again") == stored_records("rle-out")
    assert toy_calls() == calls
    (seen,) = Path("again").glob("*/input.png")
    assert (np.asarray(Image.open(seen)) == bright_corner()).all()
