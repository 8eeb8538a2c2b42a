from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter, label
from scipy.special import softmax

import rle_cli
from benchmarks import marks
from benchmarks.calibration import spread_over_error
from rle_cli.core import Canvas, Grid, Prediction, region_sums
from rle_cli.evaluation.confirmation import remeasure_regions
from rle_cli.methods.rle.pictures.checks import Checker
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


def test_a_class_that_the_blank_has_too_is_credited_to_no_region():
    model = marks.planted("both", picture := marked())
    found = marks.explain(picture, lambda pictures: model(pictures) + np.array([0, 20]), 0)
    assert (found.checks[0].found, found.checks[0].members) == (False, list(range(len(found.regions) - 1)))
    assert (found.checks[1].found, found.blank.top_class.index) == (False, 1)
    assert "No removal was found that changes the answer" in found.summary
    assert "even a blank picture is class 1" in found.summary


def test_an_edit_that_works_under_one_fill_only_is_not_found():
    model = marks.planted("both", picture := marked())

    def fooled_by_black(pictures):
        return model(pictures) + np.outer((pictures == 0).all(axis=3).sum(axis=(1, 2)) > 100, [0, 20])

    removal = marks.explain(picture, fooled_by_black, 0).checks[0]
    assert (removal.found, removal.top_class.index) == (False, 0)
    assert [(other.fill, other.top_class.index) for other in removal.other_fills] == [("blur", 0), ("black", 1)]


def test_only_regions_that_matter_get_letters_and_alone_is_a_real_removal():
    model = marks.planted("either", picture := marked())
    found = marks.explain(picture, model, 0)
    assert [region.name for region in found.regions] == ["A", "B", "rest"]
    for index, region in enumerate(found.regions):
        without = np.where((found.region_map == index)[..., None], np.uint8(found.checks[0].fill), picture)
        assert region.alone == pytest.approx(-np.diff(model(np.stack([picture, without]))[:, 1])[0], abs=1e-4)


def test_the_map_the_patches_and_the_regions_are_one_estimate():
    found = marks.explain(picture := marked(), marks.planted("both", picture), 0)
    patches = Grid(side=7).patch_map(picture.shape)
    per_pixel = found.heatmap / (patches == 0).sum()
    assert region_sums(per_pixel, patches) == pytest.approx(found.attributions, abs=1e-4)
    assert region_sums(per_pixel, found.region_map) == pytest.approx([one.effect for one in found.regions], abs=1e-4)
    relations, between_regions = np.array(found.relations), np.array(found.region_relations)
    assert (found.relation, found.pairs) == ("together", [])
    assert relations.sum(axis=1) == pytest.approx(found.attributions, abs=1e-4)
    first, second = (np.unique(patches[found.region_map == region]) for region in (0, 1))
    assert 2 * relations[np.ix_(first, second)].sum() == pytest.approx(between_regions[0, 1], abs=0.05)


@pytest.mark.parametrize("seed", range(2))
def test_the_regions_zoom_in_on_a_small_defect(seed):
    rng = np.random.default_rng(seed)
    panel = np.repeat(150 + 100 * gaussian_filter(rng.normal(size=(400, 800, 1)), (1, 12, 0)), 3, axis=2)
    top, left = rng.integers(390, size=2)
    panel[top : top + 8, left : left + 8] = (190, 50, 30)  # 0.02% of it

    def reddest(pictures):
        return (pictures[..., 0].astype(np.int16) - pictures[..., 2]).max(axis=(1, 2)) / 12 - 3

    found = rle_cli.explain(panel.astype(np.uint8), reddest, image_size="native", scores="raw", seed=seed)
    assert (found.region_map[top : top + 8, left : left + 8] == 0).mean() > 0.5
    assert found.regions[0].area < 0.002


@pytest.mark.parametrize("side", [2, 6])
def test_given_regions_get_their_true_effects_and_pair(side, tmp_path):
    picture, slots = noise(48, 48) | 1, Grid(side=side).patch_map((48, 48))
    Image.fromarray(slots.astype(np.uint8) + 1).save(tmp_path / "labels.png")

    def model(pictures):
        is_there = [(pictures == picture)[:, slots == slot].mean(axis=(1, 2)) > 0.5 for slot in (0, 1, 3)]
        return 4.0 * is_there[0] * is_there[2] - is_there[1]

    found = rle_cli.explain(picture, model, image_size=48, scores="raw", regions=tmp_path / "labels.png")
    truth = np.zeros((side**2, side**2))
    truth[:4, :4] = [[2, 0, 0, 4], [0, -1, 0, 0], [0, 0, 0, 0], [4, 0, 0, 2]]
    assert np.abs(np.array(found.region_relations) - truth).max() < 0.5
    assert [one.members for one in found.interactions if one.kind == "together"] == [[0, 3]]
    assert [region.alone for region in found.regions[:4]] == [4, -1, 0, 4]
    assert found.model_calls <= 300


@pytest.mark.parametrize("seed", range(3))
def test_regions_are_lettered_connected_and_cover_the_picture(seed):
    found = marks.explain(PHOTOS[seed], marks.local_evidence("pixels", np.random.default_rng(seed)), seed)
    n_lettered = len(found.regions) - 1
    assert [region.name for region in found.regions] == [*"ABCD"[:n_lettered], "rest"]
    assert [region.area for region in found.regions] == pytest.approx(np.bincount(found.region_map.ravel()) / 112**2)
    assert [label(found.region_map == index)[1] for index in range(n_lettered)] == [1] * n_lettered


def test_a_small_budget_says_why_it_has_no_regions():
    found = marks.explain(picture := marked(), marks.planted("either", picture), 0, permutations=150)
    assert (found.regions, found.region_map, found.checks) == (None, None, [])
    assert "more --permutations would allow tests of regions" in found.summary


def test_the_errors_of_effects_and_pairs_are_their_spread(tmp_path):
    picture, slots = noise(24, 24) | 1, Grid(side=3).patch_map((24, 24)).clip(max=4)
    Image.fromarray(slots.astype(np.uint8) + 1).save(tmp_path / "labels.png")
    rng = np.random.default_rng(0)
    own, joint = rng.normal(size=5), np.triu(rng.normal(size=(5, 5)), 1)

    def model(pictures):
        is_there = (pictures == picture).all(axis=3)
        signs = np.column_stack([2 * is_there[:, slots == slot].mean(axis=1) - 1 for slot in range(5)])
        return signs @ own + ((signs @ joint) * signs).sum(axis=1) + rng.normal(size=len(signs))

    options = {"image_size": 24, "scores": "raw", "regions": tmp_path / "labels.png", "permutations": 200, "grid": 2}
    runs = [rle_cli.explain(picture, model, seed=seed, **options) for seed in range(24)]
    for cells in (np.diag_indices(5), np.triu_indices(5, 1)):
        values = [np.array(run.region_relations)[cells] for run in runs]
        errors = [np.array(run.region_relations_stderr)[cells] for run in runs]
        assert 0.8 < spread_over_error(values, errors) < 1.15


@given(st.lists(st.integers(1, 9), min_size=7, max_size=7), st.integers(1, 60), st.integers(7, 60))
def test_a_check_is_a_real_answer_and_with_enough_calls_the_smallest(weights, bar, calls):
    weights, asked = np.array(weights), []
    bar = min(bar, weights.sum())
    picture = np.tile(np.uint8([[255], [1]]), (10, 7))[..., None].repeat(3, axis=2)

    def predict(batch):
        if batch is not None:
            asked.append(batch)
        total = float(weights.sum() if batch is None else (batch[0, 10, :, 0] == 255) @ weights)
        return [Prediction(total, 0, "", bool(total >= bar))]

    canvas = Canvas(picture, Grid(side=2), None, None, predict)
    checker = Checker(canvas, np.tile(np.arange(7), (20, 1)), [*"ABCDEF", "rest"])
    removal, keeping = checker.checks(0, weights, lambda sets: sets @ weights, calls)
    assert len(asked) <= calls
    assert removal.answer.prediction == weights.sum() - weights[removal.members].sum()
    assert keeping.answer.prediction == weights[keeping.members].sum()
    heaviest = np.cumsum([0, *sorted(weights[:-1], reverse=True)])
    for check, does_it in ((removal, weights.sum() - heaviest < bar), (keeping, heaviest >= bar)):
        if calls >= 13:
            assert check.found == does_it.any()
        if check.found and calls >= 40:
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
    np.save(folder / "regions.npy", stored.region_map.clip(max=1))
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
    found = rle_cli.explain(CAT, "resnet18", image_size=96, out="out")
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


def test_a_small_given_region_is_not_taken_for_idle(tmp_path):
    picture, labels = noise(60, 60) | 1, np.zeros((60, 60), np.uint8)
    for mark in (1, 2, 3):
        labels[5:11, 15 * mark - 5 : 15 * mark] = mark
    Image.fromarray(labels).save(tmp_path / "labels.png")

    def any_mark(pictures):
        return 8.0 * np.any([(pictures == picture)[:, labels == mark].all(axis=(1, 2)) for mark in (1, 2, 3)], axis=0)

    options = {"image_size": 60, "scores": "raw", "regions": tmp_path / "labels.png", "permutations": 62}
    marks_found = rle_cli.explain(picture, any_mark, **options).regions[:3]
    assert [abs(region.effect - 2) < 3 * region.stderr for region in marks_found] == [True] * 3


def test_a_failed_removal_names_what_was_sought_and_a_found_one_no_class_of_one_fill():
    model = marks.planted("both", picture := marked())

    def three_classes(pictures):
        has_black = (pictures == 0).all(axis=3).sum(axis=(1, 2)) > 100
        return np.column_stack([model(pictures), np.where(has_black, 1.0, -9.0)])

    assert "the answer is no longer class 1" in marks.explain(picture, three_classes, 0).summary

    def third_never_wins(pictures):
        return np.column_stack([model(pictures), np.full(len(pictures), -9.0)])

    summary = marks.explain(picture, third_never_wins, 0, target=2).summary
    assert "No removal was found that makes the answer class 2" in summary
