"""A result in plain sentences: what the model relies on, what matters together, and what real edits showed."""

import numpy as np

from rle_cli.presentation.wording.checks import check_text
from rle_cli.presentation.wording.names import listed, member_names, sentence
from rle_cli.presentation.wording.pairs import arrangement_text, leading_pairs, no_pairs_text, pair_text
from rle_cli.presentation.wording.prediction import claim_text, prediction_text
from rle_cli.results.explanation import Explanation
from rle_cli.stats import above_noise

_MOST_NAMED = 3
_LEADING_SHARE = 0.25  # of the largest effect; the model does not rely "most" on less
_NOTABLE_ORDER_RANGE = 0.5  # in nats: an answer that gets two thirds likelier by reordering


def summary_text(explanation: Explanation) -> str:
    """The explanation's `summary`."""
    opening = f"the model gives {prediction_text(explanation)}"
    if not explanation.quality.signal:
        return f"{sentence(opening)} Nothing that was changed moved it beyond the noise."
    if _needs_no_context(explanation):
        last_check = check_text(explanation, explanation.checks[-1])
        clauses = [f"{claim_text(explanation)} does not rest on the context", last_check]
    else:
        pairs = _pairs_text(explanation)
        checks = "; ".join(check_text(explanation, check) for check in explanation.checks)
        clauses = [_reliance_text(explanation), pairs, checks]
        if not pairs:
            clauses.insert(0, opening)
    return " ".join(sentence(clause) for clause in clauses if clause)


def _needs_no_context(explanation: Explanation) -> bool:
    """Whether a language model keeps its answer with every part taken out."""
    return explanation.answer is not None and any(check.found and not check.members for check in explanation.checks)


def _pairs_text(explanation: Explanation) -> str:
    leading = leading_pairs(explanation)
    if len(leading) == 2 and leading[0].members == leading[1].members:
        text = f"{pair_text(explanation, leading[0])}, and they {arrangement_text(leading[1])}"
    else:
        text = "; ".join(pair_text(explanation, pair) for pair in leading)
    if not text and explanation.pairs.main:
        text = no_pairs_text(explanation).removesuffix(".")
    order_range = explanation.pairs.order_range or 0
    if explanation.answer and order_range > _NOTABLE_ORDER_RANGE:
        text += f"; reordering the parts moves its log-probability by up to {order_range:.2g}"
    return text


def _reliance_text(explanation: Explanation) -> str:
    if explanation.regions:
        regions = explanation.regions.items
        top = _leading([region.effect for region in regions], [region.stderr for region in regions])
        return _relies_on(explanation, "region", _regions_text(explanation, top, explanation.regions.rest))
    attributions = explanation.effects.attributions
    # A regression has no class that its parts speak for, so effects of either sign count.
    is_amount = explanation.prediction.scale == "raw" and not explanation.checks and not explanation.answer
    if is_amount:
        attributions = [abs(attribution) for attribution in attributions]
    top = _leading(attributions, explanation.effects.errors)
    names = listed(member_names(explanation, "parts", top))
    if is_amount and len(top) > 1:
        return f"the largest effects are those of {names}"
    if is_amount and top:
        return f"the largest effect is that of {names}"
    return _relies_on(explanation, "part", names)


def _leading(effects: list[float], errors: list[float]) -> list[int]:
    """The indices of the few largest positive effects that stand above the noise."""
    values = np.array(effects)
    leads = above_noise(values, np.array(errors)) & (values > _LEADING_SHARE * np.abs(values).max())
    return [int(index) for index in np.argsort(-values, kind="stable") if leads[index]][:_MOST_NAMED]


def _relies_on(explanation: Explanation, noun: str, names: str) -> str:
    if not names:
        return f"no {noun} speaks clearly for {claim_text(explanation)}"
    return f"for {claim_text(explanation)}, the model relies most on {names}"


def _regions_text(explanation: Explanation, top: list[int], rest: int) -> str:
    lettered = [region for region in top if region != rest]
    phrases = []
    if lettered:
        noun = "regions" if len(lettered) > 1 else "region"
        phrases.append(f"{noun} {listed(member_names(explanation, 'regions', lettered))}")
    if rest in top:
        phrases.insert(0 if top[0] == rest else 1, "the rest of the picture")
    return ", and on ".join(phrases)
