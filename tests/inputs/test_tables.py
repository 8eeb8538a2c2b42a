import re
from pathlib import Path

import pandas as pd
import pytest

from rle_cli.errors import InputError
from rle_cli.inputs.tables import read_table, row_items

CLEAN = "size,count,kind,new\n1.5,1200,red,True\n-0.25,7,,False\n,30,dark blue,True\n"


def read(content, name="table.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(name), **options)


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
        CLEAN.replace(",", ", "),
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
    pd.testing.assert_frame_equal(read_table(Path("t.parquet")), table)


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
    items = row_items("t", read(rows), read(background), {})
    return [note for item in items for note in item.read().notes]


def test_clean_rows_and_new_categories_bring_no_warning():
    assert warnings(ROWS + "milk,6\n,7\n") == []


@pytest.mark.parametrize("spelling", ["CAFÉ", "café.", "cafe\u0301"])
def test_a_category_spelled_another_way_is_named(spelling):
    (warning,) = warnings(f"kind,size\n{spelling},1\ntea,2\n")
    assert ascii(spelling) in warning
    assert ascii("café") in warning


@pytest.mark.parametrize(("last_row", "cause"), [("tea,#DIV/0!", "'size'.*'#DIV/0!'"), ("Total,15", "'Total'")])
def test_a_stray_word_or_a_total_in_the_background_is_named(last_row, cause):
    (warning,) = warnings("kind,size\ntea,1\n", ROWS + last_row)
    assert re.search(cause, warning)
