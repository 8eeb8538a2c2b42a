import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor

import rle_cli
from rle_cli.errors import UsageError
from tests import toys
from tests.support import bright_corner

EXACT, SAMPLED, PERMUTED = 100_000, 700, 280  # on 8 columns and 10 background rows


def random_game(seed, n=8):
    """A function with interactions of every order, a row, and a background."""
    rng = np.random.default_rng(seed)
    inner, outer = rng.normal(size=(n, 4)), rng.normal(size=4)
    table = pd.DataFrame(rng.normal(size=(11, n)), columns=list("abcdefghijklm"[:n]))
    return (lambda rows: np.tanh(rows.to_numpy() @ inner) @ outer), table[:1], table[1:]


def ime(model, row, background, budget, **options):
    return rle_cli.explain(row, model, background=background, permutations=budget, **options)


def test_the_articles_or_example():
    table = pd.DataFrame({"x1": [0, 0, 1, 1], "x2": [0, 1, 0, 1]})
    found = rle_cli.explain(table[2:3], lambda rows: rows["x1"] | rows["x2"], background=table)
    assert (found.attributions, found.baseline, found.exact) == ([3 / 8, -1 / 8], 3 / 4, True)


@pytest.mark.parametrize("budget", [EXACT, SAMPLED, PERMUTED, 80])
@pytest.mark.parametrize("seed", range(4))
def test_efficiency_dummy_and_additivity(seed, budget):
    first, row, background = random_game(seed)
    second = random_game(seed + 100)[0]

    def ignoring_c(rows):
        return first(rows.assign(c=0.0))

    models = ignoring_c, second, lambda rows: ignoring_c(rows) + second(rows)
    one, other, both = (ime(model, row, background, budget) for model in models)
    assert one.exact == (budget == EXACT)
    assert one.model_calls <= budget
    assert one.baseline == pytest.approx(ignoring_c(background).mean())
    assert one.baseline + sum(one.attributions) == pytest.approx(ignoring_c(row)[0], abs=1e-12)
    assert np.sum(one.relations, axis=1) == pytest.approx(one.attributions, abs=1e-12)
    assert np.abs([one.attributions[2], *one.relations[2]]).max() < 1e-12
    assert one.algorithm == {EXACT: "enumeration", SAMPLED: "proxy"}.get(budget, "walks")
    if budget > 80:  # below that some background rows get no permutation, and are allowed for by a regression
        # Each model gets a proxy of its own, so their values add up only within their errors.
        slack = (budget == SAMPLED) * 3 * np.linalg.norm([one.stderr, other.stderr, both.stderr], axis=0)
        assert (np.abs(np.add(one.attributions, other.attributions) - both.attributions) <= slack + 1e-12).all()


@pytest.mark.parametrize("budget", [EXACT, SAMPLED])
@pytest.mark.parametrize("seed", range(4))
def test_symmetry(seed, budget):
    game, row, background = random_game(seed)
    found = ime(
        lambda rows: game(rows) + game(rows.assign(a=rows["b"], b=rows["a"])),
        row.assign(b=row["a"]),
        background.assign(b=background["a"]),
        budget,
    )
    assert abs(found.attributions[0] - found.attributions[1]) <= 3 * sum(found.stderr[:2]) + 1e-12


@pytest.mark.slow
def test_exact_values_and_interactions_agree_with_shap():
    table, target = load_diabetes(return_X_y=True, as_frame=True)
    table = table.iloc[:, :7]
    model = GradientBoostingRegressor(n_estimators=30, random_state=0).fit(table, target)
    found = ime(model, table[20:21], table[:15], EXACT)
    explainer = shap.ExactExplainer(model.predict, table[:15])
    assert found.attributions == pytest.approx(explainer(table[20:21]).values[0], abs=1e-8)
    assert np.array(found.relations) == pytest.approx(explainer(table[20:21], interactions=True).values[0], abs=1e-8)


@pytest.mark.parametrize("as_probability", [False, True])
@pytest.mark.parametrize(("budget", "rows"), [(SAMPLED, 10), (900, 100)], ids=["every-row-used", "some-rows-used"])
def test_permutations_intervals_cover_the_exact_values(budget, rows, as_probability, monkeypatch):
    monkeypatch.setattr("rle_cli.methods.shapley.ime.affordable_coalitions", lambda *_: 0)
    values, pairs = [], []
    for seed in range(20):
        game, row, _ = random_game(seed)
        model = (lambda batch, game=game: 1 / (1 + np.exp(-2 * game(batch)))) if as_probability else game
        background = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 8)) + 0.1, columns=row.columns)
        exact, sampled = (ime(model, row, background, spent, seed=seed) for spent in (EXACT, budget))
        assert sampled.baseline + sum(sampled.attributions) == pytest.approx(sampled.output)
        values.append(np.abs(np.subtract(exact.attributions, sampled.attributions)) < 1.96 * np.array(sampled.stderr))
        pairs.append(
            np.abs(np.subtract(exact.relations, sampled.relations)) < 1.96 * np.array(sampled.relations_stderr)
        )
    assert 0.9 <= np.mean(values) <= 0.99
    assert 0.9 <= np.mean(pairs) < 1


@pytest.mark.slow
@pytest.mark.parametrize("as_probability", [False, True])
def test_a_proxy_beats_permutations_and_its_errors_are_neither_short_nor_idle(as_probability):
    misses, errors, permuted = [], [], []
    for seed in range(8):
        game, row, background = random_game(seed, 10)
        model = (lambda batch, game=game: 1 / (1 + np.exp(-2 * game(batch)))) if as_probability else game
        exact, found = (ime(model, row, background[:4], spent, seed=seed) for spent in (EXACT, 600))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("rle_cli.methods.shapley.ime.affordable_coalitions", lambda *_: 0)
            other = ime(model, row, background[:4], 600, seed=seed)
        wanted = np.vstack([exact.attributions, exact.relations])
        misses.append(np.vstack([found.attributions, found.relations]) - wanted)
        errors.append(np.vstack([found.stderr, found.relations_stderr]))
        permuted.append(np.vstack([other.attributions, other.relations]) - wanted)
    for rows in (slice(1), slice(1, None)):  # the values, then the pairs
        miss, error, by_permutations = (np.array(found)[:, rows] for found in (misses, errors, permuted))
        assert np.linalg.norm(miss) < 0.6 * np.linalg.norm(by_permutations)
        assert np.mean(np.abs(miss) < 1.96 * error) >= 0.9
        assert np.linalg.norm(error) < 3 * np.linalg.norm(miss)


def test_tolerance_stops_early():
    game, row, background = random_game(0, 13)
    found = ime(game, row, background, 1_000_000, tolerance=0.05)
    assert max(found.stderr) <= 0.05
    assert found.model_calls < 20_000


def test_a_budget_too_small_names_one_that_works():
    game, row, background = random_game(0)
    with pytest.raises(UsageError, match="give at least 68"):
        ime(game, row, background, 30)
    assert ime(game, row, background, 68).model_calls <= 68


def test_200_columns_go_in_a_few_batches():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(31, 200))).add_prefix("x")
    weights, batches = np.arange(200.0), []
    found = rle_cli.explain(table[:1], lambda rows: batches.append(len(rows)) or rows @ weights, background=table[1:])
    assert found.attributions == pytest.approx((weights * (table.iloc[0] - table[1:].mean())).to_numpy(), abs=1e-8)
    assert found.pairs == []
    assert len(batches) < 10


def test_words_against_deletion():
    found = rle_cli.explain("not bad good", lambda texts: toys.sentiment(texts)[:, 1], method="ime")
    assert found.attributions == pytest.approx([2, 0, 2])
    assert [(pair.parts, pair.kind, pair.value) for pair in found.pairs] == [((0, 1), "together", pytest.approx(2))]
    assert found.settings["reference"] == "delete"


@pytest.mark.parametrize(("reference", "level"), [("mean", 128), ("black", 0), ("white", 255)])
def test_patches_against_a_chosen_reference(reference, level):
    picture = bright_corner()
    found = rle_cli.explain(
        picture,
        lambda batch: batch[:, :28, :28].mean(axis=(1, 2, 3)),
        method="ime",
        grid=2,
        image_size=56,
        reference=reference,
    )
    assert found.attributions == pytest.approx([picture[:28, :28].mean() - level, 0, 0, 0])


@pytest.mark.parametrize("budget", [80, 130, 300])
def test_few_permutations_on_a_sampled_background_have_honest_errors(budget):
    rng = np.random.default_rng(0)
    background = pd.DataFrame(np.hstack([rng.normal(size=(100, 4)), rng.random((100, 4)) < 0.15])).add_prefix("x")
    row = background[:1] * 0

    def middle_class(rows):
        return np.exp(-((rows.to_numpy() @ [1, -0.7, 0.5, 0.2, 2, -1.5, 1, 1]) ** 2))

    exact = np.array(ime(middle_class, row, background, EXACT, scores="raw").attributions)
    runs = [ime(middle_class, row, background, budget, seed=seed, scores="raw") for seed in range(12)]
    misses = np.abs([run.attributions - exact for run in runs])
    errors = np.array([run.stderr for run in runs])
    assert np.mean(misses < 1.96 * errors) >= 0.93
    assert (misses < 4 * errors).all()
