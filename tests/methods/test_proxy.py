"""The proxy's closed forms, against sums over every set."""

import numpy as np
import pytest
from scipy.special import expit

from rle_cli.estimators.effects import Presence, subsets
from rle_cli.estimators.enumeration import Enumeration
from rle_cli.estimators.kriging import Kriging
from rle_cli.estimators.proxy.fit import fit_proxy
from rle_cli.estimators.proxy.kernel import ProductKernel
from rle_cli.estimators.proxy.logistic import LogisticTrend
from rle_cli.methods.shapley.exact import exact_shapley

N = 7
BITS = 2 ** np.arange(N)
SETS = (np.arange(2**N)[:, None] & BITS) > 0
PRESENCE = Presence.uniform(0.3, 1, N)


def summed(scores, order, presence=PRESENCE):
    return Enumeration(SETS, scores).effects(subsets(range(N), order), presence)[0]


def test_a_uniform_presence_gives_shapley_values_and_shapley_taylor_pairs():
    scores, presence = np.random.default_rng(0).normal(size=2**N), Presence.uniform(0, 1, N)
    (exact,) = exact_shapley(lambda layouts: scores[(layouts >= 0) @ BITS, None], N, np.arange(1))
    assert summed(scores, 1, presence) == pytest.approx(exact.attributions)
    assert summed(scores, 2, presence.shapley_taylor()) == pytest.approx(exact.interactions[0].values)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_kernels_covariances_are_its_sums_over_sets(order):
    rng, signs = np.random.default_rng(order), 2.0 * SETS - 1
    kernel = ProductKernel(0.3, rng.uniform(0, 2, N), rng.normal(0, 0.3, N))
    cross, prior = kernel.effect_covariances(signs, subsets(range(N), order), PRESENCE)
    assert cross == pytest.approx(np.array([summed(row, order) for row in kernel(signs, signs)]))
    assert prior == pytest.approx(np.diag([summed(column, order) for column in cross.T]))


@pytest.mark.parametrize("is_random", [False, True])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_proxys_effects_are_those_of_its_predictions(order, is_random):
    rng = np.random.default_rng(order)
    scores = np.tanh(SETS @ rng.normal(size=N)) + 5 * SETS[:, :3].all(axis=1)
    asked = rng.permutation(2**N)[:90]
    proxy = fit_proxy(SETS[asked], scores[asked], is_random)
    assert proxy.effects(subsets(range(N), order), PRESENCE)[0] == pytest.approx(
        summed(proxy.predict(SETS), order), abs=1e-6
    )
    assert is_random or proxy.predict(SETS[asked]) == pytest.approx(scores[asked], abs=1e-5)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(("level", "spread"), [(-1, 3), (-18, 0.5)], ids=["steep", "saturated"])
def test_the_logistic_trend_is_exact_for_a_logistic_model(order, level, spread):
    chances = expit(SETS @ np.random.default_rng(0).normal(0, spread, (N, 4)) + level)
    trend = LogisticTrend(SETS[::3], chances[::3])
    assert trend.helps
    exact = summed(chances.mean(axis=1), order)
    assert trend.effects(subsets(range(N), order), PRESENCE) == pytest.approx(exact, abs=1e-4 * np.abs(exact).max())


def test_left_out_residuals_are_those_of_fits_without_the_sample():
    rng, signs = np.random.default_rng(0), 2.0 * SETS[::4] - 1
    covariance = ProductKernel(0, np.full(N, 0.4), np.zeros(N))(signs, signs)
    term = rng.normal(size=(len(signs), 1))
    scores = 20 * term[:, 0] + rng.multivariate_normal(np.zeros(len(signs)), covariance)
    rest = Kriging(covariance[1:, 1:], scores[1:], term[1:])
    assert rest.chosen.tolist() == [0]
    predicted = rest.predict(covariance[1:, :1], term[:1])
    assert Kriging(covariance, scores, term).left_out_residuals[0] == pytest.approx(scores[0] - predicted[0])
