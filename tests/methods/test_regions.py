from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import label
from scipy.special import softmax

import rle_cli
from benchmarks import marks
from benchmarks.calibration import spread_over_error
from rle_cli.core import Canvas, Grid, Prediction
from rle_cli.evaluation.confirmation import remeasure_regions
from rle_cli.methods.checks.search import find_checks
from rle_cli.methods.rle.pictures import together
from rle_cli.modalities.image.patches import Regions
from tests.support import CAT, ROOT, noise, toy

PHOTOS = [marks.read_photo(path) for path in sorted(ROOT.glob("sample_inputs/*.jpg"))]


def marked(seed=0):
    return marks.with_marks(PHOTOS[seed], False, np.random.default_rng(seed))


def regions_of_the_marks(picture, found):
    return [np.bincount(found.region_map[(picture == ink).all(axis=2)]).argmax() for ink in (marks.MAGENTA, marks.CYAN)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", marks.PLANTED)
def test_a_planted_pair_of_marks_has_its_kind_sign_and_words(kind):
    assert [marks.finds_the_pair(kind, photo, seed) for seed, photo in enumerate(PHOTOS)] == [(True, True)] * 3


@pytest.mark.slow
@pytest.mark.parametrize("kind", marks.NULLS)
def test_a_sum_of_local_evidence_shows_no_pair(kind):
    assert not any(marks.shows_a_pair(kind, photo, seed) for seed, photo in enumerate(PHOTOS))


@pytest.mark.parametrize(("kind", "pair", "removed", "kept"), [("both", 6, 1, 2), ("either", -6, 2, 1)])
def test_the_marks_get_their_true_values_and_the_smallest_edits(kind, pair, removed, kept):
    picture = marked()
    model = marks.planted(kind, picture)
    found = marks.explain(picture, model, 0)
    members = regions_of_the_marks(picture, found)
    assert [found.regions[member].effect for member in members] == pytest.approx([3, 3], abs=0.3)
    assert (found.interactions[0].members, found.interactions[0].value) == (
        sorted(members),
        pytest.approx(pair, abs=0.3),
    )
    assert [(check.edit, len(check.members)) for check in found.checks] == [("remove", removed), ("keep", kept)]
    for check in found.checks:
        assert check.found
        assert set(check.members) <= set(members)
        stays = np.isin(found.region_map, check.members) == (check.edit == "keep")
        chances = softmax(model(np.where(stays[..., None], picture, np.uint8(check.fill))[None])[0])
        assert (check.prediction, check.top_class.index) == (pytest.approx(chances[1]), chances.argmax())


def test_where_no_edit_changes_the_class_the_summary_says_so():
    model = marks.planted("both", picture := marked())
    found = marks.explain(picture, lambda pictures: model(pictures) + np.array([0, 20]), 0)
    assert (found.checks[0].found, found.checks[0].members) == (False, list(range(len(found.regions) - 1)))
    assert "No removal was found that changes the answer" in found.summary


@pytest.mark.parametrize("seed", range(3))
def test_regions_are_lettered_connected_and_cover_the_picture(seed):
    found = marks.explain(PHOTOS[seed], marks.local_evidence("pixels", np.random.default_rng(seed)), seed)
    assert [region.name for region in found.regions] == [*"ABCDEFG", "rest"]
    assert [region.area for region in found.regions] == pytest.approx(np.bincount(found.region_map.ravel()) / 112**2)
    assert [label(found.region_map == index)[1] for index in range(7)] == [1] * 7


def test_a_small_budget_says_why_it_has_no_regions():
    found = marks.explain(picture := marked(), marks.planted("either", picture), 0, permutations=150)
    assert (found.regions, found.region_map, found.checks) == (None, None, [])
    assert "more --permutations would allow tests of regions" in found.summary


def test_the_errors_of_effects_and_pairs_are_their_spread():
    rng = np.random.default_rng(0)
    layer, by_fill, fits = rng.normal(size=(8, 12)), rng.normal(size=13), []
    for _ in range(200):
        present, fills = together.draw_coalitions(8, 200, rng), together.draw_references(200, np.full(13, 1 / 13), rng)
        scores = (
            np.tanh((present - 0.5) @ layer).sum(axis=1) + by_fill[fills] + rng.normal(size=200) * (1 + present[:, 0])
        )
        fits.append(together.fit(np.arange(8)[None], present, fills, scores))
    own = [fit.regions for fit in fits]
    pairs = [fit.pairs for fit in fits]
    assert 0.85 < spread_over_error([fit.effects for fit in own], [fit.stderr for fit in own]) < 1.1
    assert 0.85 < spread_over_error([fit.values for fit in pairs], [fit.stderr for fit in pairs]) < 1.1


@given(st.lists(st.integers(1, 9), min_size=7, max_size=7), st.integers(0, 60), st.integers(2, 30))
def test_a_check_is_a_real_answer_and_with_enough_calls_the_smallest(weights, bar, calls):
    weights, asked = np.array(weights), []
    bar = min(bar, weights.sum())

    def predict_edit(present):
        asked.append(present)
        return Prediction(float(present @ weights), 0, "", bool(present @ weights >= bar))

    picks = (np.arange(2**6)[:, None] >> np.arange(7) & 1).astype(bool)
    removal, keeping = find_checks(predict_edit, lambda sets: sets @ weights, picks[1:], picks, True, calls)
    assert len(asked) <= calls
    assert removal.answer.prediction == weights.sum() - weights[removal.members].sum()
    assert keeping.answer.prediction == weights[keeping.members].sum()
    heaviest = np.cumsum([0, *sorted(weights[:-1], reverse=True)])
    for check, does_it in ((removal, weights.sum() - heaviest < bar), (keeping, heaviest >= bar)):
        assert check.found == does_it.any()
        if check.found and calls >= 14:
            assert len(check.members) == does_it.argmax()


def test_measuring_again_gives_a_pairs_true_value_on_the_given_colour():
    picture, slots = noise(48, 48) | 1, Grid(side=3).patch_map((48, 48)).clip(max=6)

    def score(pictures):
        black = (np.asarray(pictures)[:, 8, [8, 24, 40]] == 0).all(axis=2)
        return (5.0 * ~black[:, 0] * ~black[:, 2] + black[:, 1])[:, None]

    def segment_scorer(cut, fills):
        return lambda layouts: score(Regions(picture, cut, *fills).build(layouts))

    canvas, shown = (
        Canvas(picture, Grid(side=3), segment_scorer, score, None),
        [("together", [0, 2]), ("together", [0, 1])],
    )
    assert remeasure_regions(canvas, slots, shown, (0, 0, 0), 0) == pytest.approx([5, 0])
    assert remeasure_regions(canvas, slots, shown, (2, 2, 2), 0) == pytest.approx([0, 0])


@pytest.mark.slow
def test_regions_are_stored_drawn_refitted_and_evaluated(rle):
    Image.fromarray(marked()).save("a.png")
    options = ("a.png", *toy("both_marks"), "--image-size", marks.SIDE, "--scores", "logits")
    ran = rle("explain", *options)
    (folder,) = Path("rle-out").glob("a_*")
    stored = rle_cli.load(folder)
    assert stored.summary in " ".join(ran.out.split())
    assert "A and B count only together" in stored.summary
    assert np.array_equal(np.load(folder / "regions.npy"), stored.region_map)
    drawn = (folder / "relations.png").read_bytes()
    assert rle("refit", "rle-out", "--out", "again").status == 0
    assert rle_cli.load(next(Path("again").glob("a_*"))) == stored
    assert next(Path("again").glob("a_*/relations.png")).read_bytes() == drawn
    scores = rle("evaluate", *options, "--methods", "rle", "--no-pair-checks", "--json").record
    assert [scores[f"{kind}_{count}"] for kind in ("together", "adjacent") for count in ("shown", "confirmed")] == [
        1,
        1,
        0,
        0,
    ]
    np.save(folder / "regions.npy", stored.region_map.clip(max=2))
    assert "regions.npy does not hold the record's regions" in " ".join(rle("redraw", "rle-out").err.split())


@pytest.mark.slow
def test_a_pair_that_holds_only_on_the_methods_own_fills_is_not_confirmed(rle):
    Image.fromarray(marked()).save("a.png")
    options = (
        "--image-size",
        marks.SIDE,
        "--scores",
        "logits",
        "--methods",
        "rle",
        "--no-pair-checks",
        "--no-pictures",
    )
    scores = rle("evaluate", "a.png", *toy("both_marks_unless_grey"), *options, "--json").record
    assert (scores["together_shown"], scores["together_confirmed"]) == (1, 0)


@pytest.mark.slow
def test_on_resnet_18_pairs_are_shown_and_checks_repeat_from_the_stored_files():
    found = rle_cli.explain(CAT, "resnet18", image_size=96, permutations=700, out="out")
    assert any(one.of == "regions" for one in found.interactions)
    assert [check.edit for check in found.checks] == ["remove", "keep"]
    picture, regions = np.array(Image.open(found.dir / "input.png")), np.load(found.dir / "regions.npy")
    for check in found.checks:
        edited = picture.copy()
        edited[np.isin(regions, check.members) == (check.edit == "remove")] = check.fill
        options = {
            "image_size": 96,
            "crop": "none",
            "engine": "torch",
            "method": "random",
            "target": str(found.target.index),
        }
        again = rle_cli.explain(edited, "resnet18", **options)
        assert (again.prediction, again.top_class) == (pytest.approx(check.prediction, abs=1e-4), check.top_class)
