import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from benchmarks import marks
from tests.support import CAT, FIXTURES, QUICK, toy, write_photos, write_reviews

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
    page, trouble = browser.new_page(viewport={"width": 1300, "height": 900}, has_touch=True), []
    page.on(
        "request",
        lambda request: "alone.html" in request.url or request.url.startswith("data:") or trouble.append(request.url),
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
    rle("explain", "t.txt", "--lines", "--rows", 4, *toy("sentiment"), "--labels", "a,b", *QUICK)
    page = opened("rle-out")
    assert names(page) == ["gone.txt", *(f"t.txt:{line}" for line in range(1, 6))]
    assert page.locator("img").count() == 0
    for control, value, expected in [
        ("label", "negative", ["t.txt:3"]),
        ("show", "failed", ["gone.txt"]),
        ("show", "superseded", ["t.txt:4"]),
        ("fidelity", "high", [f"t.txt:{line}" for line in range(1, 6)]),
    ]:
        page.select_option(f"[name={control}]", value)
        assert names(page) == expected
        page.select_option(f"[name={control}]", index=0)
    page.select_option("[name=show]", "warned")
    assert "t.txt:4" in names(page)
    assert "t.txt:2" not in names(page)
    page.select_option("[name=show]", index=0)
    page.select_option("[name=sort]", "prediction")
    assert (names(page)[0], names(page)[-1]) == ("t.txt:2", "gone.txt")
    page.fill("[name=search]", "onerror")
    page.click(".card")
    assert "".join(page.locator("dialog .words span").all_inner_texts()) == MARKUP.replace(" ", "")


def test_pointing_lights_partners_and_shows_values(rle, opened):
    for text in ("it was not bad", "not bad for once"):
        record = rle("explain", "--text", text, *toy("sentiment"), "--no-pictures", "--json").record
    page = opened("rle-out")
    assert "pair “bad + not”" in page.inner_text(".recurring")
    page.click(".card:has-text('for once')")
    page.hover("dialog .words span:text-is('not')")
    assert "bad" in page.locator(".partner").all_inner_texts()
    assert page.inner_text("#readout").startswith(f"not: {record['attributions'][0]:+.2g}\nnot + bad +4 (together)")
    page.locator("canvas").first.hover(position={"x": 90 + 45, "y": 90 + 15})
    assert page.locator(".lit").all_inner_texts() == ["not", "bad"]
    assert "being adjacent: +4" in page.inner_text("#readout")
    page.locator("canvas").first.focus()
    page.keyboard.press("ArrowRight")
    assert (page.locator(".lit").all_inner_texts(), page.inner_text("#viewer-title")) == (["not", "for"], text)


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
        expect(page.locator("#viewer-title")).to_have_text(f"input {number}")
        page.locator("dialog [tabindex]").first.hover()
        assert page.locator(".lit").count() == 1
        page.keyboard.press("ArrowRight")
    page.click("#close")
    page.fill("[name=search]", "input 987")
    assert names(page) == ["input 987"]


def test_an_audit_leads_from_the_finding_to_its_mistakes_and_back(rle, opened):
    rle("audit", *write_reviews(), "--permutations", 60, "--no-pictures")
    page, mistakes = opened("rle-out"), [f"r{row} (d.csv#{row + 1})" for row in (0, 10, 20, 30)]
    assert page.locator(".finding[open] strong").first.inner_text() == "word “zorblax”"
    assert set(page.locator(".finding[open] :is(ins, del)").all_inner_texts()) == {"ZORBLAX"}
    page.click("text=Show the 4 mistakes >> visible=true")
    expect(page.locator(".card > .name")).to_have_text(mistakes)
    page.click(".card >> nth=1")
    for _ in range(2):
        expect(page.locator("dialog .error")).to_have_text("Wrong: the true label is neg")
        assert (page.inner_text("#viewer-title"), names(page)) == (mistakes[1], mistakes)
        page.reload()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("#count")).to_have_text("40 matching")
    page.select_option("[name=label]", "negative")
    page.go_back()
    expect(page.locator("[name=label]")).to_have_value("")
    page.go_forward()
    expect(page.locator("#count")).to_have_text("16 matching")
    assert page.input_value("[name=label]") == "negative"
    page.click("#mistakes td a.error")
    expect(page.locator(".card > .name")).to_have_text(mistakes)
    rle("explain", *write_reviews(), "--rows", 1, "--seed", 1, *QUICK)
    assert "run rle audit again" in opened("rle-out").inner_text("#findings")


def test_photos_get_a_mean_map_for_each_class_and_an_untested_place(rle, opened):
    rle("explain", *write_photos(), "--permutations", 150, "--no-pictures")
    page = opened("rle-out")
    assert page.locator(".maps a").all_inner_texts() == ["class 1: 12", "class 0: 4"]
    page.click(".recurring a >> nth=0")
    expect(page.locator("#selection")).to_contain_text("r7c7")
    assert names(page) == [f"photos/0/{number}.png" for number in (0, 4, 8, 12)]


def test_a_wide_row_shows_every_column_its_digits_and_its_sum(rle, opened):
    Path("m.py").write_text("def f(rows): return 353597.7 * rows['c0'] + 10")
    rows = [[f"c{k}" for k in range(45)], ["1", *["2"] * 43, ""], ["0"] * 45]
    Path("t.csv").write_text("\n".join(map(",".join, rows)))
    Path("b.csv").write_text("\n".join(map(",".join, rows[::2])))
    rle("explain", "t.csv", "--model", "m.py:f", "--background", "b.csv", "--permutations", 500, "--no-pictures")
    page = opened("rle-out")
    assert page.locator(".bars .bar").first.inner_text().split() == ["c0", "176,799"]
    page.click(".card")
    bars = page.locator("dialog .bar").all_inner_texts()
    assert (len(bars), bars[0].split()[-1], any("c44 = (empty)" in bar for bar in bars)) == (45, "+353,598", True)
    assert page.inner_text(".sum") == "Baseline 10 + 353,597.7 from the parts = 353,607.7. The model gives 353,607.7."


def test_scores_methods_and_models_stand_side_by_side(rle, opened):
    texts = ("--text", "a good film", "--text", "not bad", "--no-pair-checks")
    rle("evaluate", *texts, *toy("sentiment"), "--methods", "rle,random", *QUICK)
    rle("explain", *texts[:2], *toy("with_shortcut"), "--target", "negative", *QUICK)
    rle("explain", *texts[:2], *toy("with_shortcut"), *QUICK)
    page = opened("rle-out")
    assert page.locator(".scores td:first-child").all_inner_texts() == ["random", "rle"]
    assert (len(names(page)), page.locator('.card:has-text("the model\'s answer is positive")').count()) == (6, 1)
    page.select_option("[name=method]", "random")
    assert ["IROF" in text for text in page.locator(".card").all_inner_texts()] == [True, True]


def test_a_phone_in_the_dark_and_a_keyboard(rle, opened):
    lost = f"{'folder/' * 30}the-lost-one.txt"
    rle("explain", lost, "--text", "הסרט not bad", *toy("sentiment"), *QUICK)
    page = opened("rle-out")
    page.keyboard.press("Tab")
    while not page.evaluate("document.activeElement.matches('.card')"):
        page.keyboard.press("Tab")
    assert lost in page.inner_text(".failed:focus")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("open="))
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 22, 24)")
    page.tap("a.card")
    first, second, _ = (word.bounding_box() for word in page.locator("dialog .words span").all())
    assert first["x"] > second["x"]
    page.locator("canvas").first.tap(position={"x": 90 + 75, "y": 90 + 45})
    assert page.inner_text("#readout").startswith("not + bad\nbeing present together: +4")
    assert page.evaluate("[document.documentElement, viewer].every(one => one.scrollWidth <= one.clientWidth)")
