"""Each region's effect and each pair's, from coalitions of regions.

With xᵢ = ±1 for present and masked, the score is fitted as c(reference) + Σ aᵢxᵢ + Σ bᵢⱼxᵢxⱼ. Every coalition comes
with its complement under the same reference. Half the difference of their scores then holds only the a's, and their
mean only the b's. So a pair is not blurred by how own effects vary from reference to reference.
"""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array, Canvas, Interactions, RegionEffects, layouts_of
from rle_cli.estimators.coalitions import as_signs, with_complements
from rle_cli.estimators.enumeration import numbered_coalitions
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.regression.least_squares import least_squares
from rle_cli.estimators.stopping import FixedRounds, GrowingSample, Progress, StoppingRule, sample_until_settled
from rle_cli.methods.rle.pictures.budget import even
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.tuning import TUNING


@dataclass(frozen=True)
class RegionFit:
    """One target's fit."""

    regions: RegionEffects  # 2aᵢ
    pairs: Interactions  # 4bᵢⱼ

    def predict(self, coalitions: Array) -> Array:
        """(m, n) coalitions of regions -> their (m,) scores, up to a constant."""
        signs = as_signs(coalitions)
        pair_signs = signs[:, self.pairs.members].prod(axis=2)
        return signs @ self.regions.effects / 2 + pair_signs @ self.pairs.values / 4


def sample(
    canvas: Canvas,
    regions: Array,
    references: References,
    calls: int,
    may_stop_early: bool,
    rng: np.random.Generator,
) -> tuple[dict[str, Array], list[RegionFit]]:
    """The samples for (H, W) regions, under the keys of samples.npz, and each target's fit."""
    coalitions = draw_coalitions(int(regions.max()) + 1, calls, rng)
    used = draw_references(calls, references.chances, rng)
    layouts = layouts_of(coalitions, used[:, None])
    growing = GrowingSample(lambda new: canvas.segment_scorer(regions, references.pictures)(new))

    def fit_first(count: int) -> list[RegionFit]:
        scores = growing.scores(layouts[:count])
        with one_thread():
            return [fit(regions, coalitions[:count], used[:count], target_scores) for target_scores in scores.T]

    first_look = even(max(int(TUNING.together_first_look * calls), TUNING.fewest_together_to_settle))
    rule = StoppingRule(relative=TUNING.together_relative_error) if may_stop_early else None
    fits, count = sample_until_settled(fit_first, _progress, FixedRounds([first_look], calls), rule)
    samples = {
        "regions": regions,
        "present": coalitions[:count],
        "region_fills": used[:count],
        "region_scores": growing.scores(layouts[:count]),
    }
    return samples, fits


def _progress(region_fit: RegionFit, room: float) -> Progress:
    pairs = region_fit.pairs
    return Progress(float(np.median(np.asarray(pairs.stderr))), float(np.abs(pairs.values).max()))


def draw_coalitions(n_regions: int, calls: int, rng: np.random.Generator) -> Array:
    """(calls, n) each coalition, and then its complement. None comes twice before all have come."""
    n_passes = calls // 2**n_regions + 1
    # These numbers leave the last region out, and the complements have it.
    numbers = np.concatenate([rng.permutation(2 ** (n_regions - 1)) for _ in range(n_passes)])
    return with_complements(numbered_coalitions(numbers[: calls // 2], n_regions))


def draw_references(calls: int, chances: Array, rng: np.random.Generator) -> Array:
    """(calls,) a few references that take turns. A coalition and its complement have the same."""
    count = np.clip(calls // 2 // TUNING.coalitions_per_reference, 1, len(chances))
    chosen = rng.choice(len(chances), count, replace=False, p=chances)
    return np.resize(chosen, calls // 2).repeat(2).astype(np.int8)


def fit(regions: Array, coalitions: Array, references: Array, scores: Array) -> RegionFit:
    """Fit (m, n) coalitions of the (H, W) regions, with their (m,) references and (m,) scores."""
    signs = as_signs(coalitions[::2])
    members = np.column_stack(np.triu_indices(signs.shape[1], 1))
    pair_signs = signs[:, members].prod(axis=2)
    levels = references[::2, None] == np.unique(references)
    own = least_squares(signs, (scores[::2] - scores[1::2]) / 2)
    joint = least_squares(np.hstack([pair_signs, levels]), (scores[::2] + scores[1::2]) / 2)

    squared_error = np.mean(own.left_out_residuals**2 + joint.left_out_residuals**2)
    effects = 2 * own.coefficients
    pairs = Interactions(
        "together",
        members,
        4 * joint.coefficients[: len(members)],
        4 * joint.stderr[: len(members)],
        of="regions",
        smallest=TUNING.smallest_pair * np.abs(effects).max(),
        freedom=joint.freedom,
    )
    fidelity = _fidelity(squared_error, references, scores)
    return RegionFit(
        RegionEffects(regions, [*"ABCDEFGHIJ"[: len(effects) - 1], "rest"], effects, 2 * own.stderr, fidelity), pairs
    )


def _fidelity(squared_error: float, references: Array, scores: Array) -> float:
    """R² within the references. Their levels say nothing about the picture, so fitting those earns no credit."""
    levels = np.bincount(references, scores) / np.maximum(np.bincount(references), 1)
    variance = np.var(scores - levels[references])
    return float(1 - squared_error / variance) if variance > 0 else 0.0
