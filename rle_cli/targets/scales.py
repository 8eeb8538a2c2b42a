"""From logits or probabilities to the scale that a method works on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.settings import Scale, Scores

# A probability of exactly 0 or 1 has no log-odds; float32 cannot tell anything nearer 1 than this.
_NEAREST_TO_CERTAIN = 1e-7


def probability_floor(probabilities: Array) -> float:
    """What a probability of 0 counts as. It lies below any that the model was seen to give, so that
    log-odds never fall as a probability rises."""
    smallest = min(side[side > 0].min(initial=1) for side in (probabilities, 1 - probabilities))
    return max(min(_NEAREST_TO_CERTAIN, smallest / 100), 1e-300)


def target_scores(
    outputs: Array, targets: Sequence[int], scores: Scores, scale: Scale, floor: float | None = None
) -> Array:
    """(m, outputs) -> (m, targets) on `scale`. `floor` is what a probability of 0 counts as."""
    outputs = outputs.astype(float)
    if "raw" in (scores, scale) or (scores, scale) == ("probabilities", "probability"):
        return outputs[:, targets]
    if scores == "probabilities":
        return _log_odds_of_probabilities(outputs, targets, floor or probability_floor(outputs))
    log_odds = outputs[:, targets]  # a lone logit, or an independent label's, is one already
    if scores == "logits" and outputs.shape[1] > 1:
        # Under softmax, log(p / (1 − p)) is the logit less the log-sum-exp of the others.
        log_odds -= np.column_stack([_log_sum_exp(np.delete(outputs, target, axis=1)) for target in targets])
    if scale == "probability":
        return np.exp(-np.logaddexp(0, -log_odds))  # the sigmoid, without overflow
    return log_odds


def _log_odds_of_probabilities(probabilities: Array, targets: Sequence[int], floor: float) -> Array:
    """(m, classes) -> (m, targets) log p − log(1 − p)."""
    chosen = probabilities[:, targets]
    rest = 1 - chosen
    if probabilities.shape[1] > 1:
        # The other classes' sum keeps its digits where 1 − p has lost them.
        others = np.column_stack([np.delete(probabilities, target, axis=1).sum(axis=1) for target in targets])
        rest = np.where(np.abs(chosen + others - 1) < 1e-6, others, rest)
    return np.log(chosen.clip(floor)) - np.log(rest.clip(floor))


def differentiable_scores(outputs: Any, targets: Sequence[int], scores: Scores, scale: Scale) -> Any:
    """`target_scores` on the log-odds or raw scale, for torch tensors."""
    import torch

    chosen = outputs[:, list(targets)]
    if scale == "raw":
        return chosen
    if scores == "probabilities":
        return torch.logit(chosen, _NEAREST_TO_CERTAIN)
    if scores != "logits" or outputs.shape[1] == 1:
        return chosen
    others = [torch.cat([outputs[:, :t], outputs[:, t + 1 :]], 1).logsumexp(1) for t in targets]
    return chosen - torch.stack(others, 1)


def _log_sum_exp(logits: Array) -> Array:
    peak = logits.max(axis=1)
    return peak + np.log(np.exp(logits - peak[:, None]).sum(axis=1, dtype=float))
