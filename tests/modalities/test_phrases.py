"""Phrases, as a reader would cut and quote them."""

import pytest

from rle_cli.modalities.text.words import cut, merge_shortest
from rle_cli.presentation.wording.quoting import cell_text, new_cell_text, quoted


def phrases(text):
    return [text[start:end] for start, end in cut(text, "phrase")[0]]


@pytest.mark.parametrize(
    "expected",
    [
        ["The cast does its best with the script", "but the ending is not good"],
        ["Dr. Lee paid $1,200.50,", "and left."],
        ["She wrote a long and very angry letter", "to the owner of the old hotel."],
        ["It was the first of his films", "(and by far the best)"],
    ],
)
def test_a_phrase_ends_where_a_reader_would_pause(expected):
    assert phrases(" ".join(expected)) == expected


def test_phrases_are_joined_within_their_sentence_first():
    text = "It was long, very long. Dull, but never boring."
    merged = merge_shortest(text, cut(text, "phrase")[0], 2)
    assert [text[start:end] for start, end in merged] == ["It was long, very long.", "Dull, but never boring."]


def test_a_quote_is_cut_between_words_and_has_no_loose_comma():
    assert quoted("the plot is thin,") == "“the plot is thin”"
    assert quoted("an unforgettable performance", 20) == "“an unforgettable…”"
    assert quoted(",") == "“,”"


def test_a_cell_is_shortened_only_if_it_is_a_long_fraction():
    cells = ["0.03807590643", "1234.56", "123456.789", "020", "1e-07", "9007199254740993", ""]
    assert list(map(cell_text, cells)) == [
        "0.03808",
        "1234.56",
        "123457",
        "020",
        "1e-07",
        "9007199254740993",
        "(empty)",
    ]


def test_advice_is_rounded_away_from_the_old_value():
    assert [new_cell_text("2.345678", old) for old in ("1", "3")] == ["about 2.346", "about 2.345"]
    assert new_cell_text("2.5", "3") == "2.5"
