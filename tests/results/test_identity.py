"""Which results count after a file has changed, and which of two runs' results are compared."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rle_cli
from rle_cli.results import manifest
from rle_cli.settings import Settings
from tests.support import FIXTURES, QUICK, toy

TEXTS = {"a": "good film", "b": "bad plot", "c": "dull cast", "d": "great end"}


@pytest.fixture
def explain(rle):
    def run(rows, *more, out="out", ids=True):
        """Each row is a key of TEXTS, or an id and a text."""
        cells = [(row, TEXTS[row]) if isinstance(row, str) else row for row in rows]
        Path("r.csv").write_text("id,text\n" + "".join(f"{row_id},{text}\n" for row_id, text in cells))
        options = ("--id-column", "id") if ids else ()
        return rle("explain", "r.csv", "--column", "text", *options, *toy("sentiment"), *QUICK, "--out", out, *more)

    return run


def latest(out="out"):
    return [(one.id, one.text) for one in rle_cli.load_run(out)]


def rows(ids):
    return [(row_id, TEXTS[row_id]) for row_id in ids]


def changes(rle, old="old", new="out"):
    return [(change["id"], change["kind"]) for change in rle("diff", old, new, "--json").records]


@pytest.mark.parametrize(("now", "expected"), [("acd", [("b", "missing")]), ("dcba", []), ("abc", [("d", "missing")])])
def test_deleted_and_moved_rows_go_by_their_ids(rle, explain, now, expected):
    explain("abcd")
    shutil.copytree("out", "old")
    explain(now)
    assert latest() == rows(now)
    explain(now, out="fresh")
    assert changes(rle) == changes(rle, new="fresh") == expected


def test_a_deleted_row_leaves_no_duplicate_for_any_method(rle, explain):
    explain("abcd", "--method", "ime")
    explain("abcd")
    explain("acd")
    assert sorted(latest()) == sorted(rows("acd") * 2)
    assert rle("refit", "out", "--out", "again").status == 1  # ime keeps no samples
    assert latest("again") == rows("acd")


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(("picked", "expected"), [(None, "ab"), ("1-2", "abc")])
def test_a_last_row_is_lost_only_if_the_run_saw_the_whole_file(explain, ids, picked, expected):
    explain("abc", ids=ids)
    with manifest.kept_store(Path("out"), Settings(column="text", rows=picked), ["r.csv#1", "r.csv#2"]):
        pass
    assert [text for _, text in latest()] == [TEXTS[one] for one in expected]
    assert rle_cli.load_run("out").failures == []
    explain("abc", ids=ids)
    assert len(latest()) == 3


def test_parts_of_a_file_add_up_also_when_it_grows(explain):
    explain("abc", "--shard", "2/2")
    explain("abc", "--shard", "1/2")
    explain("abcd", "--rows", 4)
    assert latest() == rows("abcd")


def test_rows_with_one_id_are_all_kept_and_told_apart_by_content(rle, explain):
    repeated = [("x", TEXTS[one]) for one in "abc"]
    for picked in ("3", "1-2"):
        explain(repeated, "--rows", picked, out="old")
    assert latest("old") == repeated
    assert "'x', belong to several inputs" in rle("export", "old", "--to", "t.csv").err
    explain([repeated[2], repeated[0]])
    ran = rle("diff", "old", "out", "--json")
    assert [(change["input"], change["kind"]) for change in ran.records] == [("r.csv#2", "missing")]
    assert "repeated id" in ran.err


def test_an_edited_row_is_followed_by_its_id_and_another_id_is_another_row(rle, explain):
    explain("ab", out="old")
    explain([("b", "good plot"), ("z", TEXTS["a"])])
    assert set(changes(rle)) == {("a", "missing"), ("b", "prediction"), ("b", "parts")}


def test_without_ids_a_row_that_moved_is_found_by_its_content(rle, explain):
    explain("abc", out="old", ids=False)
    explain("bc", ids=False)
    assert [(one["input"], one["kind"]) for one in rle("diff", "old", "out", "--json").records] == [
        ("r.csv#1", "missing")
    ]


def test_a_second_column_hides_nothing(rle):
    Path("p.csv").write_text("title,body\ngood film,bad plot\n")
    for column, out in (("title", "old"), ("body", "old"), ("body", "out")):
        rle("explain", "p.csv", "--column", column, *toy("sentiment"), *QUICK, "--out", out)
    # A failure in a third column is no failure of these two.
    with manifest.kept_store(Path("old"), Settings(column="notes")) as store:
        manifest.append(store, manifest.failed_entry("p.csv#1", None, "is empty"))
    rle("export", "old", "--to", "t.csv")
    table = pd.read_csv("t.csv")
    assert table.groupby("column")["part"].agg(" ".join).to_dict() == {"title": "good film", "body": "bad plot"}
    (change,) = rle("diff", "old", "out", "--json").records
    assert (change["column"], change["kind"]) == ("title", "missing")


def test_another_answer_of_the_same_likelihood_is_a_change(rle):
    (folder,) = FIXTURES.glob("format-1-audited/out/Tom-*")
    for out in ("old", "out"):
        shutil.copytree(folder, Path(out, folder.name))
    path = Path("out", folder.name, "explanation.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"answer": " Lyon"}))
    ran = rle("diff", "old", "out", "--json")
    assert (ran.status, [(one["kind"], one["detail"]) for one in ran.records]) == (1, [("answer", "' Oslo' → ' Lyon'")])


def test_shards_of_a_shortened_file_leave_no_ghost_and_a_mended_file_no_failure(rle):
    run = ("explain", "t.txt", "--lines", *toy("sentiment"), *QUICK, "--out", "out")
    for text in ("good\nbad\ndull\nfine\n", "", "good\n\ndull\n"):
        Path("t.txt").write_text(text)
        for shard in ("1/2", "2/2"):
            rle(*run, "--shard", shard)
    assert ([text for _, text in latest()], rle_cli.load_run("out").failures) == (["good", "dull"], [])


def test_an_empty_cell_in_a_second_column_hides_nothing(rle):
    Path("p.csv").write_text("title,body\ngood film,\n")
    for column in ("title", "body"):
        rle("explain", "p.csv", "--column", column, *toy("sentiment"), *QUICK, "--out", "out")
    assert latest() == [(None, "good film")]
