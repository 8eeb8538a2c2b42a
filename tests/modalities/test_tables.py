import json
import re
from pathlib import Path

import pandas as pd
import pytest

from rle_cli.core import Schema
from rle_cli.errors import InputError
from rle_cli.modalities.table.reading import read_columns, read_table, row_items
from rle_cli.settings import make_settings
from tests.support import toy

CLEAN = "size,count,kind,new\n1.5,1200,red,True\n-0.25,7,,False\n,30,dark blue,True\n"


def cells(content, name="table.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name), make_settings(options), Schema())


def inputs(content, name="table.csv", background=None, **options):
    background = background and cells(background, "background.csv")
    items = row_items("t", cells(content, name, **options), background, Schema(), make_settings(options))
    return [item.read() for item in items]


def read(content, name="table.csv", **options):
    """The table as a model that knows nothing of its columns gets it."""
    return inputs(content, name, **options)[0].content.background.reset_index(drop=True)


def texts(content, name="t.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    table, _, notices = read_columns(Path(name), ["review"], make_settings(options))
    return table["review"].tolist(), notices


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n\r\n") + ",,,\r\n",
        "Sales, by shop\n\n" + CLEAN,
        "Sales,,,\n,,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("-", "−").replace("True", "TRUE").replace("\n,30", "\nNA,30"),
    ],
)
def test_a_table_as_people_save_it_reads_as_pandas_reads_the_clean_one(content):
    Path("clean.csv").write_text(CLEAN)
    pd.testing.assert_frame_equal(read(content), pd.read_csv("clean.csv"))


def test_parquet_keeps_its_types():
    table = read(CLEAN).astype({"kind": "category"})
    table.to_parquet("t.parquet")
    pd.testing.assert_frame_equal(read(None, "t.parquet"), table)


def test_an_ambiguous_number_needs_the_option():
    content = "a;b\n1;x\n1,234;y\n"
    with pytest.raises(InputError, match=r"'1,234' in column 'a' on line 3.*--decimal"):
        read(content)
    assert read(content, decimal="comma")["a"][1] == 1.234
    assert read(content, decimal="point")["a"][1] == 1234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "but 3 on line 4"),
        ("a,a\n1,2\n", "two columns named 'a'"),
        (b"PK\x03\x04\0\0\x81", "not text"),
    ],
)
def test_a_broken_table_names_its_fault(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


ROWS = "kind,size\ncafé,1\ntea,2\ncafé,3\ntea,4\ntea,5\n"


def warnings(rows, background=ROWS):
    return [note.message for row in inputs(rows, background=background) for note in row.notices]


def test_clean_rows_and_new_categories_bring_no_warning():
    assert warnings(ROWS + "milk,6\n,7\n") == []


@pytest.mark.parametrize("spelling", ["CAFÉ", "café."])
def test_a_category_spelled_another_way_is_named(spelling):
    (warning,) = warnings(f"kind,size\n{spelling},1\ntea,2\n")
    assert ascii(spelling) in warning
    assert ascii("café") in warning


@pytest.mark.parametrize(("last_row", "cause"), [("tea,#DIV/0!", "'size'.*'#DIV/0!'"), ("Total,15", "'Total'")])
def test_a_stray_word_or_a_total_in_the_background_is_named(last_row, cause):
    (warning,) = warnings("kind,size\ntea,1\n", ROWS + last_row)
    assert re.search(cause, warning)


def test_a_total_is_named_when_its_column_is_no_feature():
    (row,) = inputs("size\n1\n", background=ROWS + "Total,15")
    assert "labelled 'Total'" in row.notices[0].message


def test_where_nothing_tells_spaces_and_zeros_go_as_in_pandas_with_a_word():
    content = "zip,kind\n04109, red\n10115, blue\n"
    Path("clean.csv").write_text(content)
    pd.testing.assert_frame_equal(read(content), pd.read_csv("clean.csv"))
    assert [note.message.split(" in ")[0] for note in inputs(content)[0].notices[:2]] == ["'04109'", "' red'"]


def test_the_background_tells_what_a_cell_is():
    (row,) = inputs("zip, kind\n04109, tea\n", background="zip,kind\n04109,tea\nX2009,milk\n")
    assert (row.content.cells.iloc[0].tolist(), row.notices) == (["04109", "tea"], ())


def test_a_list_in_one_column_does_not_set_the_decimal_mark_of_another():
    table = read('floors,weight\n"1,2",1.250\n3,2.500\n')
    assert table.to_dict("list") == {"floors": ["1,2", "3"], "weight": [1.25, 2.5]}
    assert read('a,b\n"1,5",x\n2,y\n')["a"].tolist() == [1.5, 2]


def test_workbooks_and_json_read_as_the_csv():
    table = read(CLEAN)
    table.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    table.to_json("t.json", orient="records")
    table.to_json("t.jsonl", orient="records", lines=True)
    for name in ("t.xlsx", "t.json", "t.jsonl"):
        pd.testing.assert_frame_equal(read(None, name), table)


def test_a_workbook_with_several_sheets_asks_which():
    with pd.ExcelWriter("t.xlsx") as book:
        for sheet in ("Old", "New"):
            pd.DataFrame({"a": [sheet, "x"], "day": pd.date_range("2024-01-01", periods=2)}).to_excel(
                book, sheet_name=sheet, index=False
            )
    with pytest.raises(InputError, match=r"several sheets \(Old, New\).*--sheet"):
        read(None, "t.xlsx")
    assert read(None, "t.xlsx", sheet="new").iloc[0].tolist() == ["New", pd.Timestamp("2024-01-01")]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "review\nGood; but slow\nBad; and long\nFine\n", ["Good; but slow", "Bad; and long", "Fine"]),
        ("t.csv", 'review\nGood, but slow\n"Bad, too"\n', ["Good, but slow", "Bad, too"]),
        ("t.csv", 'id,review\n1,"Good\nreally, good"\n2,A 12" disc\n', ["Good\nreally, good", 'A 12" disc']),
        ("t.csv", 'id, review\n1, "Good, fine"\n', ["Good, fine"]),
        ("t.tsv", 'id\treview\n1\t"Great\n0\tDull\n1\t"Jaws" is fun\n', ['"Great', "Dull", '"Jaws" is fun']),
        ("t.tsv", 'id\treview\n1\t"Great\n0\tA 12"\n', ['"Great', 'A 12"']),
        ("t.json", json.dumps([{"id": 1, "review": "a, b"}, {"review": "NA"}]), ["a, b", "NA"]),
    ],
)
def test_texts_are_read_as_typed(name, content, expected):
    assert texts(content, name)[0] == expected


@pytest.mark.parametrize("rest", ["2,Dull\n3,Bad\n", '2,Dull\n3,A 12"\n', '2,A 12" disc\n'])
def test_a_stray_quote_never_merges_rows(rest):
    with pytest.raises(InputError, match=r"quote .* on line 3"):
        texts('id,review\n0,Fine\n1,"Great film\n' + rest)


def test_an_assumed_encoding_is_said_and_can_be_given():
    data = "review\nОчень хорошо\n".encode("cp1251")
    assert "--encoding" in texts(data)[1][0].message
    assert texts(data, encoding="CP1251") == (["Очень хорошо"], ())
    with pytest.raises(InputError, match="not text in ascii"):
        texts(data, encoding="ascii")


def test_columns_that_are_no_features_can_be_excluded(rle):
    Path("rows.csv").write_text("id,a,b,label\n7,1,10,x\n")
    Path("train.csv").write_text("a,b\n0,0\n")
    run = ("explain", "rows.csv", *toy("linear"), "--background", "train.csv", "--no-pictures", "--json")
    assert "--exclude it" in rle(*run).err
    assert "Did you mean 'label'" in rle(*run, "--exclude", "lable").err
    record = rle(*run, "--exclude", "id", "--exclude", "Label").record
    assert (record["parts"], record["attributions"]) == (["a", "b"], [2, -10])


def test_too_many_cells_are_refused_before_any_is_kept(monkeypatch):
    monkeypatch.setattr("rle_cli.limits.TABLE_CELLS", 6)
    assert len(read('a,b\n"x,y,z,w",2\n3,4\n')) == 2
    monkeypatch.delattr("rle_cli.modalities.table.delimited.tabulate")
    with pytest.raises(InputError, match="over 6 cells"):
        read("a,b\n1,2\n3,4\n5,6\n")


def test_a_decomposed_accent_is_the_backgrounds_category():
    (row,) = inputs("drink,size\ncafe\u0301,1\n", background="drink,size\ncafé,1\ntea,2\ncafé,3\n")
    assert (row.content.cells["drink"].tolist(), row.notices) == (["caf\u00e9"], ())
