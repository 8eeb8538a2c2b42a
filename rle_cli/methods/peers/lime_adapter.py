"""LIME, through the lime package at its defaults."""

import numpy as np
from lime import lime_image, lime_text

from rle_cli.core import Array, Estimate, WholeInput, region_means
from rle_cli.errors import InputError
from rle_cli.methods.peers.onto_parts import span_sums

# lime has no switch for its progress bar, which would write over rle's.
lime_image.tqdm = lambda rows: rows


def explain_image(subject: WholeInput[Array]) -> list[Estimate]:
    targets = range(subject.targets)
    # lime's first sample is the untouched input, so the whole budget is its to spend.
    found = lime_image.LimeImageExplainer(random_state=subject.seed).explain_instance(
        subject.original, subject.score, labels=targets, top_labels=None, num_samples=subject.budget, batch_size=50
    )
    estimates = []
    for target in targets:
        weights = dict(found.local_exp[target])
        heatmap = np.array([weights[segment] for segment in range(len(weights))])[found.segments]
        estimates.append(Estimate(region_means(heatmap, subject.places), heatmap=heatmap))
    return estimates


def explain_text(subject: WholeInput[str]) -> list[Estimate]:
    targets, words = range(subject.targets), lime_text.IndexedString(subject.original)
    if words.num_words() == 0:
        raise InputError("has no words for lime to remove")
    # By default lime reports its ten strongest words; a ranking needs them all.
    found = lime_text.LimeTextExplainer(random_state=subject.seed).explain_instance(
        subject.original, subject.score, labels=targets, num_features=words.num_words(), num_samples=subject.budget
    )
    estimates = []
    for target in targets:
        tokens = (
            (start, start + len(words.word(word)), weight)
            for word, weight in found.local_exp[target]
            for start in words.string_position(word)
        )
        estimates.append(Estimate(span_sums(tokens, subject.places)))
    return estimates
