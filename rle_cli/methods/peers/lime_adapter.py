"""LIME (Ribeiro et al., 2016), through the lime package at its defaults."""

import numpy as np
from lime import lime_image, lime_text

from rle_cli.core import Array, Estimate, WholeInput, region_means
from rle_cli.errors import InputError
from rle_cli.methods.peers.onto_parts import span_sums

_PICTURES_IN_A_BATCH = 50  # it changes no number, only how many go to the model at once

# lime has no switch for its progress bar, which would write over rle's.
lime_image.tqdm = lambda rows: rows


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """Each pixel gets the weight of lime's own segment, and each patch the mean of its pixels."""
    targets = range(whole.n_targets)
    explanation = lime_image.LimeImageExplainer(random_state=whole.seed).explain_instance(
        whole.original,
        whole.score_inputs,
        labels=targets,
        top_labels=None,
        num_samples=whole.budget,  # lime's first sample is the untouched input, so the whole budget is its to spend
        batch_size=_PICTURES_IN_A_BATCH,
    )
    estimates = []
    for target in targets:
        weight_of = dict(explanation.local_exp[target])
        weights = np.array([weight_of[segment] for segment in range(len(weight_of))])
        heatmap = weights[explanation.segments]
        estimates.append(Estimate(region_means(heatmap, whole.part_locations), heatmap=heatmap))
    return estimates


def explain_text(whole: WholeInput[str]) -> list[Estimate]:
    """Every occurrence of a word gets that word's weight, since lime removes them all at once."""
    targets = range(whole.n_targets)
    words = lime_text.IndexedString(whole.original)
    if words.num_words() == 0:
        raise InputError("has no words for lime to remove")
    explanation = lime_text.LimeTextExplainer(random_state=whole.seed).explain_instance(
        whole.original,
        whole.score_inputs,
        labels=targets,
        num_features=words.num_words(),  # by default lime reports its ten strongest words; a ranking needs them all
        num_samples=whole.budget,
    )
    estimates = []
    for target in targets:
        tokens = [
            (start, start + len(words.word(word)), weight)
            for word, weight in explanation.local_exp[target]
            for start in words.string_position(word)
        ]
        estimates.append(Estimate(span_sums(tokens, whole.part_locations)))
    return estimates
