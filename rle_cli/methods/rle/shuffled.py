"""Graded shuffles of a grid, own effects apart from pairs, and errors for both."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Geometry, Interactions, Kind
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.rle.adjacency import mirrored
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.pair_effects import Evidence
from rle_cli.methods.rle.shuffles import graded_shuffles, run_generators
from rle_cli.methods.rle.surrogate import Surrogate, SurrogateFitter
from rle_cli.methods.sequential import sample_until
from rle_cli.stats import noise_threshold

_FIRST_ROUND = 200
# However well pure noise explains a group of pairs, it keeps this share of its errors' variance.
_LEAST_PAIR_VARIANCE = 0.1


def explain(question: Game) -> list[Estimate]:
    share = (question.budget - 1) // question.runs
    drawn = [graded_shuffles(question.n, share, rng) for rng in run_generators(question.seed, question.runs)]
    # The runs take turns, so that stopping early leaves them equally long.
    layouts = np.stack([run[0] for run in drawn], axis=1).reshape(-1, question.n)
    rates = np.stack([run[1] for run in drawn], axis=1).ravel()
    runs = np.tile(np.arange(question.runs, dtype=np.int16), share)

    def estimate(count: int) -> list[Estimate]:
        sampled = {"layouts": layouts[:count], "rates": rates[:count], "runs": runs[:count]}
        return [fit(sampled | {"scores": scores}, question.geometry) for scores in question.ask(layouts[:count]).T]

    return sample_until(estimate, _FIRST_ROUND * question.runs, len(layouts), question.tolerance)


@one_thread()
def fit(samples: dict[str, Array], geometry: Geometry, picture: Array | None = None) -> Estimate:
    """One fit to all the runs' samples; each run is also fitted alone, for their agreement."""

    def fit_rows(rows: Array | slice) -> Estimate:
        return _estimate(samples["layouts"][rows], samples["rates"][rows], samples["scores"][rows], geometry)

    runs = np.unique(samples["runs"])
    alone = [fit_rows(samples["runs"] == run) for run in runs] if len(runs) > 1 else []
    return replace(fit_rows(slice(None)), agreement=agreement(alone), samples=samples)


def _estimate(layouts: Array, rates: Array, scores: Array, geometry: Geometry) -> Estimate:
    n, edges = geometry.n, geometry.edges
    if np.ptp(scores) == 0:
        return Estimate(
            np.zeros(n), np.zeros(n), (Interactions.from_matrix("adjacent", *np.zeros((2, n, n)), own=True),)
        )
    fitter = SurrogateFitter(layouts, rates, edges, geometry.ordered)
    scores = scores[fitter.distinct]
    spread = scores.std()
    surrogate, evidence, fidelity = fitter.fit((scores - scores.mean()) / spread)

    contributions = surrogate.design.contributions()
    attributions, stderr = surrogate.effects @ contributions, surrogate.stderr(contributions)
    neighbours = np.zeros((n, n), dtype=bool)
    neighbours[edges[:, 0], edges[:, 1]] = neighbours[edges[:, 1], edges[:, 0]] = True
    relations, errors, shrinkage = _shrunk(*evidence.either_order().effects(surrogate.error_floor), neighbours)
    np.fill_diagonal(relations, attributions - (relations * neighbours).sum(axis=1) / 2)
    np.fill_diagonal(errors, np.sqrt(stderr**2 + (errors**2 * neighbours).sum(axis=1) / 4))
    np.fill_diagonal(shrinkage, 1)
    families = [Interactions.from_matrix("adjacent", spread * relations, spread * errors, shrinkage, own=True)]
    if geometry.ordered:
        for kind, (values, noise) in _text_matrices(surrogate, evidence, neighbours).items():
            families.append(Interactions.from_matrix(kind, spread * values, spread * noise, own=False))
    return Estimate(spread * attributions, spread * stderr, tuple(families), fidelity=fidelity)


def _text_matrices(surrogate: Surrogate, evidence: Evidence, neighbours: Array) -> dict[Kind, tuple[Array, Array]]:
    design = surrogate.design
    matrices: dict[Kind, tuple[Array, Array]] = {
        "directed": _shrunk(*evidence.effects(surrogate.error_floor), np.triu(neighbours))[:2]
    }
    if len(columns := design.columns("together")):
        reader = np.eye(len(design.groups))[:, columns]
        matrices["together"] = (
            mirrored(surrogate.effects @ reader, design.n),
            mirrored(surrogate.stderr(reader), design.n),
        )
    return matrices


def _shrunk(effects: Array, stderr: Array, neighbours: Array) -> tuple[Array, Array, Array]:
    """Pull each pair toward zero by as much as pairs of its kind are noise, unless it stands out.

    Empirical Bayes with a normal prior for each kind; docs/methods.md has the formulas.
    Its error shrinks with it, so value / error is still the plain test of the pair.
    """
    n = len(effects)
    seen = np.isfinite(stderr) & ~np.eye(n, dtype=bool)
    variance = np.where(seen, stderr, 1) ** 2
    factors, unseen_error = np.zeros((2, n, n))
    for kind in (neighbours, ~neighbours & ~np.eye(n, dtype=bool)):
        members = kind & seen
        typical = np.median(variance[members]) if members.any() else 1.0
        weights = 1 / (variance[members] + typical) ** 2
        excess = weights @ (effects[members] ** 2 - variance[members]) / max(weights.sum(), 1e-300)
        prior = max(excess, _LEAST_PAIR_VARIANCE * typical)
        factors[members] = prior / (prior + variance[members])
        unseen_error[kind & ~seen] = np.sqrt(prior)
    standing = np.exp(np.minimum(effects**2 / variance - noise_threshold(n * (n - 1) // 2) ** 2, 0) / 2)
    factors += seen * (1 - factors) * standing
    return factors * effects, factors * np.sqrt(variance) + unseen_error, factors
