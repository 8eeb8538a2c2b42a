import csv
import io
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import rle_cli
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
    rows, columns = np.nonzero(colours(found._repr_png_())[0])
    # The tinted picture is 448 pixels wide, with its top left corner at (560, 160).
    assert pytest.approx(np.array([[560, 784], [160, 384]]), abs=6) == np.percentile([columns, rows], [1, 99], axis=1).T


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
