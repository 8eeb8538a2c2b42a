from pathlib import Path

import pandas as pd
import pytest

import rle_cli
from rle_cli.plaintext import spreadsheet_cell
from tests.support import FIXTURES, QUICK, toy


def test_a_row_for_each_input_and_part_alike_in_csv_parquet_and_python(rle):
    Path("d.csv").write_text("id,text,label\n007,not bad = fine,pos\n008,,neg\n009,dull,\n")
    options = ("d.csv", "--column", "text", "--id-column", "id", "--label-column", "label", *toy("sentiment"), *QUICK)
    first, _, _ = rle("explain", *options, "--json").records
    ran = rle("export", "rle-out", "--to", "a.parquet")
    assert (ran.status, "d.csv#2 is not in the table" in ran.err) == (0, True)
    table = pd.read_parquet("a.parquet")
    pd.testing.assert_frame_equal(table, rle_cli.load_run("rle-out").to_frame())
    assert table["part"].tolist() == ["not", "bad", "=", "fine", "dull"]
    assert table["attribution"][:4].tolist() == first["attributions"]
    assert (table["id"].tolist(), table["label"].isna().tolist()) == (["007"] * 4 + ["009"], [False] * 4 + [True])
    rle("export", "rle-out", "--to", "a.csv")
    spreadsheet = pd.read_csv("a.csv")
    assert spreadsheet["part"][2] == "'="
    assert spreadsheet["attribution"].tolist() == pytest.approx(table["attribution"].tolist())


def test_released_results_and_each_models_latest_are_exported(rle):
    assert rle("export", FIXTURES / "format-1", "--to", "old.csv").status == 0
    assert pd.read_csv("old.csv")["value"].notna().any()
    for model, seed in (("sentiment", 0), ("sentiment", 1), ("constant", 0)):
        rle("explain", "--text", "so good", *toy(model), "--seed", seed, *QUICK)
    assert sorted((one.model.name.rpartition(":")[2], one.seed) for one in rle_cli.load_run("rle-out")) == [
        ("constant", 0),
        ("sentiment", 1),
    ]
    ran = rle("export", "rle-out", "--to", "a.xlsx")
    assert (ran.status, ".csv or .parquet" in ran.err) == (2, True)


def test_a_negative_value_is_exported_as_a_number(rle):
    rle("export", FIXTURES / "format-1-audited/out", "--to", "a.csv")
    assert pd.read_csv("a.csv")["value"].dropna().tolist() == [1, -2.5, 2, 4]


@pytest.mark.parametrize("text", ["-2+3", "-A1", "-", "=1", "+4930123", "@a", "-1e", "-inf", "-2.5\n=1"])
def test_what_is_no_plain_number_stays_text(text):
    assert spreadsheet_cell(text).startswith("'")


@pytest.mark.parametrize("has_checksum", [True, False], ids=["this release", "no checksum"])
@pytest.mark.parametrize("name", ["e.csv", "e.parquet"])
def test_an_export_is_replaced_only_while_it_is_untouched(rle, name, has_checksum):
    def export_after_explaining(text):
        rle("explain", "--text", text, *toy("sentiment"), *QUICK)
        if not has_checksum:
            Path(f".{name}.rle-checksum").unlink(missing_ok=True)
        return rle("export", "rle-out", "--to", name)

    assert [export_after_explaining(text).status for text in ("good film", "bad film")] == [0, 0]
    if name == "e.csv":
        assert set(pd.read_csv(name)["input"]) == {"good film", "bad film"}
        Path(name).write_bytes(Path(name).read_bytes() + b"my note\n")
    else:
        pd.read_parquet(name).assign(label="mine").to_parquet(name)
    edited = Path(name).read_bytes()
    ran = export_after_explaining("dull film")
    assert (ran.status, f"{name} is in the way" in ran.err, Path(name).read_bytes()) == (2, True, edited)


def test_a_file_deleted_from_a_searched_folder_stops_counting(rle):
    for name in ("tx/a.txt", "tx/b.txt", "other/c.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"good film {name}")

    def inputs_after(*inputs, out="rle-out"):
        rle("explain", *inputs, *toy("sentiment"), *QUICK, "--out", out)
        return [result.input for result in rle_cli.load_run(out)]

    inputs_after("tx", out="old")
    inputs_after("tx", "other", "--text", "see d.txt")
    Path("tx/b.txt").unlink()
    Path("other/c.txt").unlink()
    assert inputs_after("tx/a.txt") == ["other/c.txt", "see d.txt", "tx/a.txt", "tx/b.txt"]
    assert inputs_after("tx") == ["other/c.txt", "see d.txt", "tx/a.txt"]
    changes = rle("diff", "old", "rle-out", "--json").records
    assert [(change["input"], change["kind"]) for change in changes] == [("tx/b.txt", "missing")]
    remaining = inputs_after(".")
    assert ("see d.txt" in remaining, "other/c.txt" in remaining) == (True, False)
