import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rle_cli
from rle_cli.core import Grid, region_means
from rle_cli.estimators.regression.bayesian import BayesianFit
from rle_cli.methods.rle.grid.instruments import Evidence
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.methods.rle.pictures.masks import Masks
from rle_cli.methods.rle.pictures.own_effects import OwnEffectsPrior
from rle_cli.methods.rle.pictures.superpixels import Outlines, Superpixels
from rle_cli.modalities.image.patches import Regions
from tests.support import bright_corner, encoded, noise, toy

SIDE = 84
ROWS, COLUMNS = np.indices((SIDE, SIDE))
DISC = (ROWS - 23) ** 2 + (COLUMNS - 37) ** 2 < 11**2  # across the corners of several patches
BAR = (abs(ROWS - 61) < 4) & (abs(COLUMNS - 50) < 20)


def scene():
    picture = noise(SIDE, SIDE) // 16 + 60
    picture[DISC], picture[BAR] = (230, 40, 40), (40, 40, 230)
    return picture


def red_in_disc(pictures):
    return pictures[:, DISC, 0].mean(axis=1) / 20


def overlap(heatmap, region):
    """The share of the region among as many of the hottest pixels."""
    return region.ravel()[np.argsort(-heatmap, axis=None)[: region.sum()]].mean()


def explain(model=red_in_disc, **options):
    return rle_cli.explain(scene(), model, **{"image_size": SIDE, "scores": "raw"} | options)


@pytest.mark.parametrize("seed", range(3))
def test_the_map_follows_a_shape_that_the_grid_cannot(seed):
    refined, plain = explain(seed=seed), explain(seed=seed, refine=0, permutations=1000)
    assert overlap(refined.heatmap, DISC) > 0.9
    assert overlap(plain.heatmap, DISC) < 0.8
    assert np.array(refined.relations).shape == (49, 49)
    assert np.allclose(plain.heatmap, np.array(plain.attributions)[Grid(side=7).patch_map(DISC.shape)])


def test_a_few_calls_are_not_fitted_as_if_they_were_exact():
    assert np.median([overlap(explain(seed=seed, permutations=100).heatmap, DISC) for seed in range(3)]) > 0.9


def test_the_map_has_the_attributions_unit_and_sign():
    found = explain(lambda pictures: red_in_disc(pictures) - pictures[:, BAR, 2].mean(axis=1) / 40)
    assert found.heatmap[DISC].mean() > 0 > found.heatmap[BAR].mean()
    by_patch = region_means(found.heatmap, Grid(side=7).patch_map(DISC.shape))
    assert by_patch.sum() == pytest.approx(sum(found.attributions), rel=1e-4)
    assert 0.5 < np.polyfit(found.attributions, by_patch, 1)[0] < 1.5


@pytest.mark.parametrize("budget", [10, 150, 207, 401, 1000])
def test_every_call_counts_toward_the_budget(budget):
    sent = []
    found = explain(
        lambda pictures: sent.append(len(pictures)) or red_in_disc(pictures), permutations=budget, tolerance=0
    )
    assert 0.85 * budget <= sum(sent) == found.model_calls <= budget


@given(st.integers(1, 10**5), st.integers(0, 250), st.booleans())
def test_the_steps_share_any_budget_and_leave_some_for_the_map(calls, n_regions, has_classes):
    split = Split.of(calls, n_regions, has_classes)
    assert sum(vars(split).values()) == calls
    assert min(vars(split).values()) >= 0
    assert split.map >= min(calls, 10)


def test_a_share_below_one_buys_the_pairs_of_adjacent_patches():
    found = explain(permutations=600, refine=0.5)
    assert (found.relation, found.regions[0].name) == ("adjacent", "A")
    assert region_means(found.heatmap, Grid(side=7).patch_map(DISC.shape)) == pytest.approx(
        found.attributions, abs=1e-4
    )


def test_a_shuffled_pair_seen_only_where_the_link_is_flat_is_unseen():
    exposure = np.array([[0, 1e-9, 30], [0, 0, 0], [0, 0, 0]])
    evidence = Evidence(
        signal=np.where(exposure > 0, 3.0, 0), exposure=exposure, noise=np.where(exposure > 0, 1e-20, 0)
    )
    effects, errors = evidence.effects(error_floor=0, bound=8)
    assert (effects[0].tolist(), errors[0, 1]) == ([0, 0, 0.1], np.inf)


def test_a_tolerance_shortens_the_map_too():
    found = explain(permutations=4000, tolerance=1.0, refine=0.4)
    assert found.model_calls <= 510
    assert overlap(found.heatmap, DISC) > 0.85


def test_targets_share_the_calls_and_each_gets_its_own_map(rle, tmp_path):
    (tmp_path / "scene.png").write_bytes(encoded(scene()))
    options = ("--image-size", SIDE, "--scores", "raw", "--no-pictures", "--json")
    records = rle("explain", "scene.png", *toy("red_and_blue"), "--target", 0, "--target", 1, *options).records
    assert [record["model_calls"] <= 300 for record in records] == [True, True]
    for record, region in zip(records, (DISC, BAR), strict=True):
        assert overlap(rle_cli.load(record["dir"]).heatmap, region) > 0.8


def test_a_refit_gives_the_stored_map(rle, tmp_path):
    (tmp_path / "corner.png").write_bytes(encoded(bright_corner()))
    record = rle("explain", "corner.png", *toy("corner"), "--image-size", 56, "--no-pictures", "--json").record
    assert rle("refit", "rle-out", "--out", "again").status == 0
    (again,) = tmp_path.glob("again/corner*")
    stored = rle_cli.load(record["dir"]).heatmap
    assert len(np.unique(stored)) > 49
    assert np.allclose(rle_cli.load(again).heatmap, stored, atol=1e-5)


@pytest.mark.parametrize(
    "picture", [np.full((8, 8, 3), 7, np.uint8), noise(8, 8), np.eye(20, dtype=np.uint8)[..., None].repeat(3, 2)]
)
def test_tiny_and_flat_pictures_get_a_finite_map(picture):
    found = rle_cli.explain(picture, lambda p: p[:, :4].mean(axis=(1, 2, 3)), image_size=len(picture), scores="raw")
    assert found.heatmap.shape == picture.shape[:2]
    assert np.isfinite(found.heatmap).all()


def test_superpixel_effects_are_recovered_whatever_the_fills_add():
    rng = np.random.default_rng(0)
    outlines = Outlines(scene())
    superpixels = Superpixels.of(scene(), outlines, outlines.cut(256, snap=True))
    truth = 30.0 * region_means(DISC, superpixels.labels)
    present, fills = rng.random((600, len(truth))) < rng.uniform(0.2, 0.8, (600, 1)), np.arange(600) % 5
    both = np.stack([present, ~present], axis=1)
    masked_share = ~both @ superpixels.areas
    scores = fills[:, None] * masked_share + 3 * masked_share**2 + both @ (truth * superpixels.areas)
    density = OwnEffectsPrior(superpixels).fit(Masks(present, fills, scores, np.zeros(600, dtype=bool))).density
    errors = density - truth
    assert np.abs(errors - errors @ superpixels.areas) @ superpixels.areas < 0.3


def test_the_bayesian_fit_is_the_textbooks():
    rng = np.random.default_rng(0)
    terms, free, weights = rng.normal(size=(30, 50)), rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)
    response = terms @ rng.normal(size=50) + free @ [40, -7] + 6 * rng.normal(size=30)
    fit = BayesianFit(terms, free, response, weights)
    design, penalties = np.hstack([terms, free]), np.diag([fit.noise_variance / fit.prior_variance] * 50 + [0, 0])

    def solve(rows):
        precision = design[rows].T * weights[rows] @ design[rows] + penalties
        return np.linalg.solve(precision, design[rows].T @ (weights * response)[rows]), np.linalg.inv(precision)

    mean, covariance = solve(slice(None))
    assert fit.coefficients == pytest.approx(mean, abs=1e-6)
    assert fit.stderr(np.eye(52)) == pytest.approx(np.sqrt(fit.noise_variance * np.diag(covariance)), rel=1e-4)
    assert fit.left_out_residuals()[0] == pytest.approx(response[0] - design[0] @ solve(slice(1, None))[0], rel=1e-4)


def test_a_region_is_filled_from_the_reference_that_the_layout_names():
    picture, first, second = (noise(6, 6, seed) for seed in range(3))
    slots = Grid(side=2).patch_map((6, 6))
    regions = Regions(picture, slots, first, second)
    layouts = np.array([[0, -1, -2, 3], [0, -2, -2, 3]], dtype=np.int16)
    expected = np.choose(slots[..., None], [picture, first, second, picture])
    assert np.array_equal(np.asarray(regions.build(layouts))[0], expected)
    assert len(set(regions.keys(layouts))) == 2
