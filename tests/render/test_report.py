import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks import marks
from tests.support import CAT, FIXTURES, QUICK, toy

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium on the PATH"),
]
MARKUP = "</script><img src=x onerror=alert(1)> good"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking", "--disable-quic"]
        )


@pytest.fixture
def opened(browser, rle):
    """Report a folder and open its page alone. Any request, alert or console message fails the test."""
    page, trouble = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.on(
        "request",
        lambda request: (
            request.url.endswith("alone.html") or request.url.startswith("data:") or trouble.append(request.url)
        ),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda cause: trouble.append(cause))

    def open_report(folder):
        assert rle("report", folder).status == 0
        page.goto(Path(shutil.move(Path(folder, "report.html"), "alone.html")).absolute().as_uri())
        return page

    yield open_report
    page.close()
    assert not trouble


def names(page):
    return page.locator(".card > .name.muted").all_inner_texts()


def test_the_gallery_searches_filters_and_sorts(rle, opened):
    Path("t.txt").write_text(f"a great film\nnot bad at all\nso dull and bad\ngreat fun\n{MARKUP}\n")
    rle("explain", "t.txt", "gone.txt", "--lines", *toy("sentiment"), "--scores", "logits", *QUICK)
    rle("explain", "t.txt", "--lines", "--rows", 4, *toy("constant"), *QUICK)
    page = opened("rle-out")
    assert names(page) == ["gone.txt", *(f"t.txt:{line}" for line in range(1, 6))]
    assert page.locator("img").count() == 0
    for control, value, expected in [
        ("label", "negative", ["t.txt:3"]),
        ("show", "failed", ["gone.txt"]),
        ("show", "superseded", ["t.txt:4"]),
        ("fidelity", "high", ["t.txt:1", "t.txt:2", "t.txt:3", "t.txt:5"]),
    ]:
        page.select_option(f"[name={control}]", value)
        assert names(page) == expected
        page.select_option(f"[name={control}]", index=0)
    page.select_option("[name=show]", "warned")
    assert "t.txt:4" in names(page)
    assert "t.txt:2" not in names(page)
    page.select_option("[name=show]", index=0)
    page.select_option("[name=sort]", "prediction")
    assert (names(page)[0], names(page)[-1]) == ("t.txt:4", "gone.txt")
    page.fill("[name=search]", "onerror")
    page.click(".card")
    assert "".join(page.locator("dialog .words span").all_inner_texts()) == MARKUP.replace(" ", "")


def test_pointing_lights_partners_and_shows_values(rle, opened):
    for text in ("it was not bad", "not bad for once"):
        record = rle("explain", "--text", text, *toy("sentiment"), "--no-pictures", "--json").record
    page = opened("rle-out")
    assert "bad + not (adjacent)" in page.text_content("#recurring")
    page.click(".card:has-text('for once')")
    page.hover("dialog .words span:text-is('not')")
    assert "bad" in page.locator(".partner").all_inner_texts()
    assert page.inner_text("#readout").startswith(f"not: {record['attributions'][0]:+.3g}\nnot → bad +4 (adjacent)")
    page.locator("canvas").first.hover(position={"x": 90 + 45, "y": 90 + 15})
    assert page.locator(".lit").all_inner_texts() == ["not", "bad"]
    assert f"being adjacent: {record['relations'][0][1]:+.3g}" in page.inner_text("#readout")


def test_a_photo_shows_its_summary_and_lettered_regions(rle, opened):
    Image.fromarray(marks.with_marks(marks.read_photo(CAT), False, np.random.default_rng(0))).save("a.png")
    record = rle("explain", "a.png", *toy("both_marks"), "--image-size", marks.SIDE, "--no-pictures", "--json").record
    page = opened("rle-out")
    page.click(".card")
    assert page.inner_text("dialog .summary") == record["summary"]
    assert page.locator("dialog .letter").all_inner_texts() == list("ABCDEFG")
    assert page.locator("dialog td:text-is('A and B count only together')").count() == 1


def test_every_kind_of_result_opens_among_a_thousand(opened):
    stored = sorted(path.parent for path in FIXTURES.glob("format-1/*/explanation.json"))
    for number in range(1000):
        record = Path(shutil.copytree(stored[number % len(stored)], f"many/{number}"), "explanation.json")
        record.write_text(json.dumps(json.loads(record.read_text()) | {"input": f"input {number}"}))
    page = opened("many")
    assert (page.inner_text("#count"), len(names(page))) == ("1000 matching", 60)
    page.click("#more")
    assert len(names(page)) == 120
    page.click(".card >> nth=0")
    for number in range(len(stored)):
        assert page.inner_text("#viewer-title") == f"input {number}"
        page.locator("dialog [tabindex]").first.hover()
        assert page.locator(".lit").count() == 1
        page.keyboard.press("ArrowRight")
    page.click("#close")
    page.fill("[name=search]", "input 987")
    assert names(page) == ["input 987"]
