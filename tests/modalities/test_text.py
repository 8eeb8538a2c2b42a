import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rle_cli
from rle_cli.core import untouched_layout
from rle_cli.errors import InputError
from rle_cli.modalities.text.words import Words, cut
from rle_cli.textfiles import decode
from tests import toys
from tests.support import QUICK, toy

CLEAN = "The café wasn’t bad – très good\nat £5"


def words_of(text, unit="word", mask=None):
    return Words(text, cut(text, unit)[0], mask)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        (CLEAN + "\n\n \n").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "cp1252", "blank-lines"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(rle, data):
    Path("review.txt").write_bytes(data)
    record = rle("explain", "review.txt", *toy("sentiment"), *QUICK, "--json").record
    assert record["text"] == CLEAN
    assert record["attributions"] == rle_cli.explain(CLEAN, toys.sentiment, permutations=100).attributions


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1).filter(lambda text: text[0] != "\ufeff"))
def test_utf_8_is_never_misread(text):
    assert decode(text.encode()) == (text, ())


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("“I don’t know,” she said…", ["“", "I", "don’t", "know", ",”", "she", "said", "…"]),
        ("A well-made $5.99 toy, 100% fun :)", ["A", "well-made", "$5.99", "toy", ",", "100%", "fun", ":)"]),
        ("love👩‍👩‍👧 it 👍🏽", ["love", "👩‍👩‍👧", "it", "👍🏽"]),
        ("it 's cafe\u0301 हिन्दी", ["it", "'s", "cafe\u0301", "हिन्दी"]),
        ("我不喜欢iPhone", ["我", "不", "喜", "欢", "iPhone"]),
    ],
)
def test_words_stay_whole(text, parts):
    assert words_of(text).names == parts


@pytest.mark.parametrize("text", ["这部电影不好看。", "このラーメンは好きじゃない", "หนังเรื่องนี้ไม่ดี"])
def test_unspaced_scripts_are_cut_and_rejoined_without_spaces(text):
    words = words_of(text)
    assert len(words.names) > 3
    assert words.build(untouched_layout(len(words.names))[None, ::-1]) == ["".join(reversed(words.names))]


@given(st.text(), st.sampled_from(["auto", "word", "phrase", "sentence"]))
def test_any_text_is_cut_and_rejoined_exactly(text, unit):
    assume(text.strip())
    words = words_of(text, unit)
    assert words.build(untouched_layout(len(words.names))[None]) == [text]
    assert "".join("".join(words.names).split()) == "".join(text.split())


def test_a_latin_word_in_chinese_moves_without_spaces():
    assert words_of("这个app很好").build(np.array([[2, 0, 2, 2, 4]])) == ["app这appapp好"]
    assert words_of("这个 app 很好").build(np.array([[2, 0]])) == ["app 这"]


def test_a_file_that_is_not_utf_8_is_said_to_be_and_its_encoding_changes_the_result(rle):
    Path("a.txt").write_bytes("Очень good".encode("cp1251"))
    run = ("explain", "a.txt", *toy("sentiment"), *QUICK, "--json")
    assert "not UTF-8" in rle(*run).records[0]["error"]
    assert rle(*run, "--encoding", "cp1251").record["text"] == "Очень good"


def test_exactly_the_limit_of_lines_is_taken(rle, monkeypatch):
    monkeypatch.setattr("rle_cli.limits.INPUTS", 3)
    for count, status in ((3, 0), (4, 1)):
        Path("t.txt").write_text("good film\n" * count)
        assert rle("explain", "t.txt", "--lines", *toy("sentiment"), *QUICK).status == status


def test_moved_words_never_run_together():
    assert words_of("bad, really").build(np.array([[2, 0, 1], [1, 2, 0], [0, -1, 2]])) == [
        "really bad,",
        ", really bad",
        "bad really",
    ]
    assert words_of("a b c", mask="[MASK]").build(np.array([[-1, 1, -1]])) == ["[MASK] b [MASK]"]


def test_an_empty_text_fails_clearly(rle):
    ran = rle("explain", "--text", " ", *toy("sentiment"))
    assert (ran.status, "empty" in ran.err) == (1, True)


def test_one_word_gets_an_attribution_and_no_pairs(rle):
    record = rle("explain", "--text", "great", *toy("sentiment"), "--json").record
    assert (record["attributions"], record["relations"], record["model_calls"]) == ([3], None, 3)
    assert not list(Path(record["dir"]).glob("relations.*"))


@pytest.mark.parametrize("method", ["rle", "rle-paper", "ime"])
def test_two_words_waste_no_calls(rle, method):
    record = rle("explain", "--text", "good dull", *toy("sentiment"), "--method", method, "--json").record
    # Four texts and the untouched one again; rle both deletes and swaps, which makes five texts.
    assert record["model_calls"] == 5 + (method == "rle")
    assert record["attributions"][0] >= record["attributions"][1]


def test_a_repeated_word_is_two_parts_and_equal_texts_are_sent_once():
    sent = []
    found = rle_cli.explain("good bad good", lambda texts: sent.extend(texts) or toys.sentiment(texts))
    assert found.parts == ["good", "bad", "good"]
    assert len(sent) == len(set(sent)) + 1 == found.model_calls == 10


def test_a_text_is_grouped_only_where_it_is_too_long_for_the_method():
    sentence = "The plot was dull, but the cast was great and the music fine. "
    for method, count in (("rle", 41), ("rle-paper", 3)):
        found = rle_cli.explain(sentence * count, toys.sentiment, permutations=100, method=method)
        assert 5 < len(found.parts) <= 40
        assert found.warning_codes[0] == "grouped"
    assert len(rle_cli.explain(sentence * 4, toys.sentiment, permutations=100).parts) == 60


def test_sentences_end_where_a_reader_ends_them():
    sentences = [
        "Dr. Lee met Mr. Roy at 5 p.m. on the 3rd.",
        '"Was it 2.5 hours?"',
        "It was!",
        "A heading",
        "很好。",
        "再见。",
    ]
    text = " ".join(sentences[:4]) + "\n" + "".join(sentences[4:])
    assert words_of(text, "sentence").names == sentences


def test_lines_columns_and_standard_input(rle, monkeypatch):
    Path("t.txt").write_text("good film\n\nbad, dull film\n")
    Path("t.csv").write_text('id;Review\n1;good film\n2;"bad, dull film"\n')
    Path("t.jsonl").write_text('{"review": "good film"}\n\n{"review": "bad, dull film", "id": 2}\n')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"good film\r\nbad, dull film\r\n")))
    for arguments, last in [
        (("t.txt", "--lines"), "t.txt:3"),
        (("t.csv", "--column", "review"), "t.csv#2"),
        (("t.jsonl", "--column", "review"), "t.jsonl#2"),
        (("-", "--lines"), "bad, dull film"),
    ]:
        records = rle("explain", *arguments, *toy("sentiment"), *QUICK, "--json").records
        assert [record["text"] for record in records] == ["good film", "bad, dull film"]
        assert records[-1]["input"] == last
    assert "Did you mean 'Review'" in rle("explain", "t.csv", "--column", "reviw", *toy("sentiment")).err


def lengths(rows):
    return [len(" ".join(row.values())) for row in rows]


def test_an_input_with_more_fields_than_the_limit_of_parts_is_refused():
    with pytest.raises(InputError, match="has 601 fields to explain"):
        rle_cli.explain({f"c{k}": "good" for k in range(601)}, lengths)


@pytest.mark.parametrize("texts", [["good film"] * 400, ["a " * 590, "good film, " * 200]], ids=["many", "long"])
def test_fields_are_grouped_until_together_they_keep_the_limit(texts):
    fields = {f"c{k}": text.strip() for k, text in enumerate(texts)}
    found = rle_cli.explain(fields, lengths, method="random")
    assert 400 <= len(found.parts) <= 600
    assert " ".join(found.parts).replace(" ,", ",") == " ".join(fields.values())
    assert found.warning_codes[0] == "grouped"
