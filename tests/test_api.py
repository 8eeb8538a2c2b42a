from pathlib import Path

import pytest
from PIL import Image

import rle_cli
from rle_cli.errors import InputError, UsageError
from tests import toys
from tests.support import TOYS, bright_corner, toy


def test_explain_returns_the_commands_record_and_writes_only_when_asked(rle):
    found = rle_cli.explain("it was not bad", model=f"{TOYS}:sentiment")
    assert (found.dir, list(Path().iterdir())) == (None, [])
    record = rle("explain", "--text", "it was not bad", *toy("sentiment"), "--json").record
    assert rle_cli.load(record.pop("dir")) == found
    assert found.model_dump(mode="json") == record


def test_a_path_an_image_and_an_array_agree():
    Image.fromarray(bright_corner()).save("a.png")
    options = {"permutations": 50, "grid": 2, "image_size": 56}
    first, *others = (
        rle_cli.explain(given, toys.corner, **options).attributions
        for given in ("a.png", Path("a.png"), Image.open("a.png"), bright_corner())
    )
    assert others == [first] * 3


def test_a_live_function_never_reuses_or_replaces_a_stored_result():
    first, second = (
        rle_cli.explain("a b", lambda texts, k=k: [k * len(text) for text in texts], out="runs") for k in (1, 2)
    )
    assert [rle_cli.load(found.dir).prediction for found in (first, second)] == [3, 6]


def test_mistakes_are_named():
    with pytest.raises(UsageError, match="Did you mean 'permutations'"):
        rle_cli.explain("a b", toys.sentiment, permutation=5)
    with pytest.raises(InputError, match=r"photo\.jpg: no such file"):
        rle_cli.explain("photo.jpg", toys.corner)
