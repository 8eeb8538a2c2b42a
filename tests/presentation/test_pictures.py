import csv
import io
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import rle_cli
from rle_cli.presentation.figures import image
from rle_cli.presentation.figures.page import Pixels
from tests import toys
from tests.support import bright_corner, toy

HOSTILE = "=SUM(A1) <script>good</script> $5 or $6^_ [bold] \x1b[31m bad"


def colours(png):
    """Masks of the clearly red and the clearly blue pixels, above the colour bar."""
    red, _, blue = np.moveaxis(np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))[:-125].astype(int), -1, 0)
    return red - blue > 40, blue - red > 40


def test_words_for_the_class_are_red_and_words_against_it_blue():
    red, blue = colours(rle_cli.explain("great and bad", toys.sentiment)._repr_png_())
    assert np.nonzero(red)[1].max() < np.nonzero(blue)[1].min()


def test_the_overlay_marks_the_patch_that_mattered():
    found = rle_cli.explain(bright_corner(), toys.corner, method="ime", grid=2, image_size=56)
    plain, mapped, _ = (mark.rgb for mark in image.overlay(found._result).marks if isinstance(mark, Pixels))
    assert (
        np.abs(
            np.asarray(Image.fromarray(plain).resize((56, 56), Image.Resampling.NEAREST)) / 1 - bright_corner()
        ).mean()
        < 2
    )
    assert np.array_equal(mapped[..., 0].astype(int) - mapped[..., 2] > 40, bright_corner()[..., 0] > 200)
    assert colours(found._repr_png_())[0].sum() > 200**2


@pytest.mark.parametrize(("suffix", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
@pytest.mark.slow
def test_every_picture_comes_in_each_format_and_the_same_every_time(rle, suffix, start):
    Image.fromarray(bright_corner()).save("a.png")
    Path("rows.csv").write_text("a,b\n1,2\n3,5\n")
    options = ("--permutations", 100, "--picture-format", suffix)
    rle("explain", "a.png", *toy("corner"), "--image-size", 56, "--grid", 2, *options)
    rle("explain", "rows.csv", *toy("linear"), *options)
    rle("evaluate", "--text", HOSTILE + " --> ]]>", *toy("sentiment"), "--methods", "rle", "--no-pair-checks", *options)
    drawn = {path: path.read_bytes() for path in Path("rle-out").rglob(f"*.{suffix}")}
    assert len(drawn) == 2 * 4 + 5  # four results, the table's summary and its two of effects, the curves and the sheet
    assert all(data.startswith(start) for data in drawn.values())
    assert [path.name for path in Path("rle-out").rglob("*.png")] == ["input.png"]
    if suffix == "svg":
        assert not any("script" in node.tag for data in drawn.values() for node in ElementTree.fromstring(data).iter())
    for path in Path("rle-out").glob(f"*/overlay.{suffix}"):
        path.unlink()
    assert rle("redraw", "rle-out", "--picture-format", suffix).status == 0
    assert {path: path.read_bytes() for path in drawn} == drawn


def test_noise_is_not_stretched_to_colour():
    rng = np.random.default_rng(0)
    found = rle_cli.explain("one two three four five", lambda texts: rng.normal(size=len(texts)), permutations=400)
    assert not np.any(colours(found._repr_png_()))


@pytest.mark.parametrize("unit", ["word", "sentence"])
def test_users_text_stays_text(rle, unit):
    Path("=a$b$[red]\x1b.txt").write_text(HOSTILE + "\n@cmd dull")
    ran = rle(
        "explain",
        ".",
        *toy("sentiment"),
        "--labels",
        "no,$\\yes$[/]",
        "--target",
        1,
        "--unit",
        unit,
        "--permutations",
        200,
    )
    assert ran.status == 0
    assert "\x1b" not in ran.out + ran.err
    assert "=a$b$[red]\\x1b.txt" in ran.out
    assert "$\\yes$[/]" in ran.out
    (folder,) = (path.parent for path in Path("rle-out").glob("*/relations.png"))
    header, *rows = csv.reader((folder / "relations.csv").read_text("utf-8-sig").splitlines())
    assert not any(cell.startswith(("=", "@")) for cell in [*header, *(row[0] for row in rows)])
    assert header[1].startswith("'=")
    assert nx.read_graphml(folder / "relations.graphml").nodes["0"]["label"].startswith("=")


def test_right_to_left_text_starts_at_the_right_and_missing_letters_are_told(rle):
    figure = rle_cli.explain("הסרט היה טוב", toys.sentiment, permutations=20).figure()
    places = {text.get_text(): text.get_window_extent().x0 for text in figure.axes[0].texts}
    assert places["הסרט"] > places["היה"] > places["טוב"]
    errors = [
        rle("explain", "--text", text, *toy("sentiment"), "--permutations", 20).err for text in ("good ë", "good 𓀀")
    ]
    assert ["show boxes" in error for error in errors] == [False, True]
