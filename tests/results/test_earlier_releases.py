"""Output folders of earlier releases open whole, and can be run into again. The fixtures are never regenerated."""

import json
import shutil
from pathlib import Path

import jsonschema
import pandas as pd
import pytest

import rle_cli
from rle_cli.results.findings import read_audit
from rle_cli.results.own_files import is_own_file, read_checksums
from tests.support import FIXTURES, ROOT, stored_records

PROJECT = FIXTURES / "format-1-audited"  # inputs, models, and `out`
FOLDERS = [FIXTURES / "format-1", PROJECT / "out"]
MODEL = ("--model", "models.py:sentiment", "--permutations", 100, "--no-pictures", "--out", "out")
AUDIT = ("audit", "reviews.csv", "--column", "text", "--id-column", "id", "--label-column", "label", *MODEL)
EVALUATE = ("evaluate", "--text", "a good film", "--methods", "rle,random", "--no-pair-checks", *MODEL)


@pytest.fixture
def project():
    shutil.copytree(PROJECT, ".", dirs_exist_ok=True)


def holds(loaded, stored):
    """Whether all that was stored is there. Keys may have been added, at any depth."""
    if isinstance(stored, dict):
        return all(holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


def test_every_kind_of_result_loads_whole():
    schema = json.loads((ROOT / "docs/explanation.schema.json").read_text())
    validator = jsonschema.Draft202012Validator(schema)
    run = rle_cli.load_run(PROJECT / "out")
    assert (len(run), run.failures) == (14, [])
    for loaded in run:
        stored = json.loads((loaded.dir / "explanation.json").read_text())
        validator.validate(stored)
        assert holds(loaded.to_dict(), stored)
    for key in ("regions", "field_texts", "values", "answer"):
        assert any(getattr(loaded, key) for loaded in run), key
    audit = read_audit(PROJECT / "out")
    findings = json.loads((PROJECT / "out/audit/findings.json").read_text())
    assert holds([finding.model_dump(mode="json") for finding in audit.findings], findings)


@pytest.mark.parametrize("folder", FOLDERS, ids=["first", "audited"])
def test_they_are_reported_diffed_and_exported_whole(rle, folder):
    shutil.copytree(folder, "out")
    records = {name: json.loads(data) for name, data in stored_records("out").items()}
    assert rle("report", "out").status == rle("export", "out", "--to", "t.parquet").status == 0
    page = Path("out/report.html").read_text()
    assert page.count('id="detail-') == len(records)
    assert ('"audit":{' in page, "IROF 0." in page) == ((folder / "audit").exists(),) * 2
    exported = pd.read_parquet("t.parquet").groupby("folder")["attribution"].agg(list).to_dict()
    assert exported == {name: record["attributions"] for name, record in records.items()}
    ran = rle("diff", folder, "out")
    assert (ran.status, f"{len(records)} results matched" in ran.out) == (0, True)


def test_each_kind_is_redrawn_and_an_edited_picture_is_kept(rle, project):
    kinds = [next(Path("out").glob(f"{start}*_*/")) for start in ("it-was", "pairs", "corner", "rows-1", "Tom")]
    for folder in kinds:
        shutil.copytree(folder, Path("some", folder.name))
    edited = Path("some", kinds[0].name, "overlay.png")
    edited.write_bytes(Path("corner.png").read_bytes())
    ran = rle("redraw", "some")
    assert (ran.status, "5 redrawn" in ran.err) == (0, True)
    assert len(list(Path("some").glob("*/overlay.png"))) == 5
    assert [path.read_bytes() for path in Path("some").rglob("*.kept*")] == [Path("corner.png").read_bytes()]


@pytest.mark.parametrize("out", FOLDERS, ids=["first", "audited"])
def test_their_files_are_known_as_rles_own(out):
    for folder in out.glob("[!.]*/"):
        checksums = read_checksums(folder)
        unknown = {path.name for path in folder.iterdir() if not is_own_file(path, checksums)}
        assert unknown <= {"input.png"}, folder


def test_a_new_audit_and_evaluation_replace_the_old_and_keep_what_a_user_added(rle, project):
    notes = {"audit/notes.txt": "mine", "evaluation/curves.png": "mine"}
    for name, text in notes.items():
        Path("out", name).write_text(text)
    annotated = Path("out/audit/summary.md").read_text() + "\nWe agreed to fix this.\n"
    Path("out/audit/summary.md").write_text(annotated)
    assert rle(*AUDIT).status == rle(*EVALUATE).status == 0
    assert {name: Path("out", name).read_text() for name in notes} == notes
    assert [path.read_text() for path in Path("out").rglob("*.kept*")] == [annotated]
    assert len(rle_cli.load_run("out")) == 14


def test_the_first_releases_folder_can_be_run_into(rle, project):
    shutil.copytree(FIXTURES / "format-1", "first")
    before = stored_records("first")
    assert rle("explain", "--text", "so good", *MODEL, "--out", "first").status == 0
    assert stored_records("first").items() > before.items()
    assert len(rle_cli.load_run("first")) == len(before) + 1
