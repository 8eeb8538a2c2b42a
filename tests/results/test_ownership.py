"""rle replaces or deletes only what it wrote."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from rle_cli.errors import MisfitError, UsageError
from rle_cli.results.ownership import refuse_clashes
from rle_cli.results.store import Store, write_files
from tests.support import FIXTURES, QUICK, toy

EXPLAIN = ("explain", "--text", "good film", *toy("sentiment"), *QUICK)
EVALUATE = ("evaluate", "--text", "good film", *toy("sentiment"), *QUICK, "--methods", "random")


def write(name, text="mine"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def contents(folder="."):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("explain", "manifest.jsonl", '{"input": "a.wav", "status": "done"}\n'),
        ("explain", ".rle", "mine"),
        ("audit", "audit/audit.json", '{"year": 2025}'),
        ("audit", "audit", "mine"),
        ("audit", "report.html", "<!doctype html>\n<title>Mine</title>"),
        ("evaluate", "evaluation/summary.csv", "a,b\n"),
        ("report", "report.html", "mine"),
    ],
)
def test_a_clash_is_refused_by_name(command, name, text):
    write(f"out/{name}", text)
    with pytest.raises(UsageError, match=f"out/{name.split('/')[0]} is in the way"):
        refuse_clashes(Path("out"), command)


def test_only_what_the_command_writes_is_a_clash():
    for name in ("audit/notes.txt", "report.html", "evaluation-1-2/plot.png"):
        write(f"out/{name}")
    refuse_clashes(Path("out"), "explain")
    refuse_clashes(Path("out"), "evaluate")
    with pytest.raises(UsageError, match="evaluation-1-2"):
        refuse_clashes(Path("out"), "evaluate", "1/2")


@pytest.mark.parametrize("name", ["manifest.jsonl", "report.html", "audit"])
def test_a_link_is_not_replaced_even_if_it_leads_to_rles_own(name):
    Path("out").mkdir()
    Path("out", name).symlink_to(FIXTURES / "format-1-audited/out" / name)
    with pytest.raises(UsageError, match=f"{name} is a symbolic link"):
        refuse_clashes(Path("out"), "audit")


def test_a_users_manifest_stops_the_run_before_the_model_is_asked(rle, toy_calls):
    write("out/manifest.jsonl", '{"audio": "a.wav"}\n')
    ran = rle(*EXPLAIN, "--out", "out")
    assert (ran.status, "manifest.jsonl" in ran.err, toy_calls()) == (2, True, [])
    assert contents("out") == {"manifest.jsonl": b'{"audio": "a.wav"}\n'}


def test_lines_added_to_the_manifest_stay_and_a_torn_one_goes(rle):
    rle(*EXPLAIN)
    path = Path("rle-out/manifest.jsonl")
    own = path.read_text()
    added = f'# checked\n{{"audio": "a.wav"}}\n\n{json.dumps(json.loads(own) | {"note": "mine"})}\n'
    path.write_text(own + added + own[:60])
    rle(*EXPLAIN)
    assert path.read_text() == added + own


def test_a_redo_carries_over_notes_links_and_edited_files(rle):
    folder = Path(rle(*EXPLAIN, "--json").record["dir"])
    own = set(contents(folder))
    table = (folder / "attributions.csv").read_bytes()
    for name in ("notes/why.txt", "overlay.png", "attributions.csv", "heatmap.npy"):
        write(folder / name, name)
    (folder / "link").symlink_to("nowhere")
    for _ in range(2):
        assert rle(*EXPLAIN, "--force").status == 0
    now = contents(folder)
    assert {name: data for name, data in now.items() if name not in own} == {
        "notes/why.txt": b"notes/why.txt",
        "overlay.png": b"overlay.png",
        "attributions.kept.csv": b"attributions.csv",
        "heatmap.npy": b"heatmap.npy",
    }
    assert now["attributions.csv"] == table
    assert (folder / "link").is_symlink()


def test_own_files_are_replaced_and_each_edit_is_kept():
    folder = Path("result")
    assert write_files(folder, {"overlay.svg": b"first"}) == write_files(folder, {"overlay.svg": b"second"}) == []
    for edit, name in (("edit 1", "overlay.kept.svg"), ("edit 2", "overlay.kept-2.svg")):
        write(folder / "overlay.svg", edit)
        assert write_files(folder, {"overlay.svg": b"third"}) == [folder / name]
        assert ((folder / name).read_text(), (folder / "overlay.svg").read_text()) == (edit, "third")


def test_a_saved_folder_loses_only_its_own_outdated_files():
    with Store(Path("out")) as store:
        store.save("audit", {"summary.md": b"old", "finding-1-1.png": b"old"})
        write("out/audit/finding-2-1.png")
        store.save("audit", {"summary.md": b"new"})
        Path("out/linked").symlink_to("audit")
        with pytest.raises(MisfitError, match="linked"):
            store.save("linked", {})
    assert {name: data for name, data in contents("out/audit").items() if name[0] != "."} == {
        "summary.md": b"new",
        "finding-2-1.png": b"mine",
    }


def test_a_killed_redo_loses_no_note_and_other_folders_under_rle_stay():
    with Store(Path("out")) as store:
        store.save("result", {"a.csv": b"new"})
    staging = Path("out/.rle", "0" * 32)
    write(staging / "replaced/result/notes.txt")
    others = [write("out/.rle/running/mark"), write("out/.rle/configs/mine.yaml")]
    with Store(Path("out")):
        assert not staging.exists()
    assert [path.read_text() for path in (*others, Path("out/result/notes.txt"))] == ["mine"] * 3


def test_an_evaluation_leaves_a_users_pictures(rle):
    rle(*EVALUATE)
    picture = write("rle-out/evaluation/mine.png")
    assert rle(*EVALUATE).status == 0
    assert picture.read_text() == "mine"
    assert not list(Path().rglob("*.kept*"))


def test_an_edited_report_is_not_replaced(rle):
    rle(*EXPLAIN)
    write("rle-out/audit/audit.json", "{}")
    write("rle-out/other/explanation.json", "{}")
    assert [rle("report", "rle-out").status for _ in range(2)] == [0, 0]
    page = Path("rle-out/report.html")
    edited = page.read_bytes().replace(b"<h2>Inputs</h2>", b"<h2>Our inputs</h2>")
    page.write_bytes(edited)
    assert (rle("report", "rle-out").status, page.read_bytes()) == (2, edited)


def test_export_and_diff_write_over_no_input_and_no_other_table(rle):
    write("r.txt", "good film\n")
    rle("explain", "r.txt", "--lines", *toy("sentiment"), *QUICK)
    write("other.csv", "input,id\n1,2\n")
    pd.DataFrame({"a": [1]}).to_parquet("other.parquet")
    assert [rle("export", "rle-out", "--to", name).status for name in ("t.csv", "t.parquet") * 2] == [0] * 4
    pd.read_csv("t.csv").assign(note="mine").to_csv("annotated.csv", index=False)
    rle("explain", "t.csv", "--column", "part", *toy("sentiment"), *QUICK)
    Path("link.md").symlink_to("r.txt")
    before = contents()
    for name in ("other.csv", "other.parquet", "annotated.csv", "t.csv"):
        ran = rle("export", "rle-out", "--to", name)
        assert (ran.status, name in ran.err) == (2, True)
    for name in ("r.txt", "link.md", "other.csv", "rle-out/manifest.jsonl"):
        ran = rle("diff", "rle-out", "rle-out", "--markdown", name)
        assert (ran.status, name in ran.err) == (2, True)
    assert contents() == before
    assert rle("diff", "rle-out", "rle-out", "--markdown", write("summary", "mine\n")).status == 0
    assert Path("summary").read_text().startswith("mine\n## rle diff")


def test_a_refit_leaves_a_users_manifest(rle):
    rle(*EXPLAIN)
    mine = write("again/manifest.jsonl")
    assert (rle("refit", "rle-out", "--out", "again").status, mine.read_text()) == (2, "mine")


def test_in_a_former_output_folder_only_rles_own_files_are_no_inputs(rle):
    write("data/part/rows.csv", "a,b\n1,10\n2,20\n")
    run = ("explain", "data", *toy("linear"), "--no-pictures", "--json", "--out", "data/part")
    first = rle(*run)
    (summary,) = Path("data/part").glob("rows_summary_*.csv")
    summary.write_text("mine")
    rle("export", "data/part", "--to", "data/export.csv")
    for name in ("audit", "evaluation"):
        shutil.copytree(FIXTURES / "format-1-audited/out" / name, Path("data/part", name))
    again = rle(*run)
    assert [record["input"] for record in first.records] == ["data/part/rows.csv#1", "data/part/rows.csv#2"]
    assert (again.status, again.out) == (0, first.out)
    assert summary.with_suffix(".kept.csv").read_text() == "mine"
