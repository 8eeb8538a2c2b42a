"""What words add, alone and together, from texts with some of them deleted."""

from functools import partial

import numpy as np

from rle_cli.core import KEPT, Array, Game, Interactions
from rle_cli.estimators.coalitions import collect_rows, random_coalitions
from rle_cli.estimators.effects import Presence, subsets
from rle_cli.estimators.enumeration import corners
from rle_cli.estimators.proxy.fit import Proxy
from rle_cli.methods.rle.text.prompt_design import cheap_coalitions
from rle_cli.methods.rle.text.tuning import TUNING
from rle_cli.stats import above_noise


def draw(game: Game, count: int, rng: np.random.Generator) -> Array:
    """(count or fewer, n) coalitions of the words that are kept. The first is the whole text."""
    n = game.n_parts
    whole_text = np.ones((1, n), dtype=bool)
    if game.is_prompt:  # past half of all coalitions, there is little left to choose
        first = cheap_coalitions(n, min(count, 2 ** (n - 1)), rng)
    elif count >= TUNING.calls_per_word_to_delete_each * n:
        first = np.vstack([whole_text, ~np.eye(n, dtype=bool)])
    elif count <= n + 1:
        # So few samples may all score alike, or fit some words by chance. The empty text shows how far the score goes.
        first = np.vstack([whole_text, ~whole_text])
    else:
        first = whole_text
    draw_more = partial(random_coalitions, n_parts=n, kept_range=TUNING.sampled_kept_range, rng=rng)
    if game.is_random:  # a repeat is a new draw of the model's noise
        return collect_rows(first, draw_more, count, distinct=False)
    return collect_rows(first, draw_more, min(count, 2**n))


def attributions(proxy: Proxy, n_words: int) -> tuple[Array, Array]:
    """Each word's (n,) effect, and its (n,) error."""
    return proxy.effects(subsets(range(n_words), 1), Presence.uniform(*KEPT, n_words))


def smallest_shown(attributions: Array) -> float:
    """The least size of an interaction that is worth showing beside these (n,) attributions."""
    return float(TUNING.smallest_shown * np.abs(attributions).max())


def together(proxy: Proxy, attributions: Array) -> list[Interactions]:
    """The pairs of the most involved words, and their triples if there are three words."""
    n = len(attributions)
    presence = Presence.uniform(*KEPT, n)
    ranked = np.argsort(-proxy.involvement, kind="stable")
    families = []
    for order, n_words in ((2, TUNING.words_for_pairs), (3, TUNING.words_for_triples)):
        if order <= n:
            members = subsets(ranked[:n_words], order)
            values, stderr = proxy.effects(members, presence)
            families.append(Interactions("together", members, values, stderr, smallest=smallest_shown(attributions)))
    return families


def direct_edits(families: tuple[Interactions, ...], scored: Array, count: int) -> Array:
    """(count or fewer, n) coalitions that try the strongest interactions on the whole text, beyond (m, n) `scored`."""
    n = scored.shape[1]
    strongest_first = sorted(
        (-abs(family.values[index]), family.members[index].tolist())
        for family in families
        for index in _standing_out(family)
    )
    known = {coalition.tobytes() for coalition in scored}
    edits: list[Array] = []
    for _, members in strongest_first:
        needed, _ = corners(members, n)
        new = [coalition for coalition in needed if coalition.tobytes() not in known]
        if len(edits) + len(new) <= count:
            edits += new
            known.update(coalition.tobytes() for coalition in new)
    return np.array(edits, dtype=bool).reshape(-1, n)


def holds_on_the_text(family: Interactions, coalitions: Array, scores: Array, noise: float) -> Array:
    """(k,) which interactions have their direct edits among (m, n) coalitions, and the same sign in their (m,) scores.

    A random model's single scores can only speak against an interaction, by more than their noise.
    """
    score_of = {coalition.tobytes(): score for coalition, score in zip(coalitions, scores, strict=True)}
    holds = np.zeros(len(family.values), dtype=bool)
    for index in _standing_out(family):
        needed, signs = corners(family.members[index], coalitions.shape[1])
        keys = [coalition.tobytes() for coalition in needed]
        if all(key in score_of for key in keys):
            direct = signs @ [score_of[key] for key in keys]
            value = family.values[index]
            allowance = TUNING.noise_allowance * noise * np.sqrt(len(signs)) / abs(value)
            holds[index] = direct / value > TUNING.least_direct_share - allowance
    return holds


def _standing_out(family: Interactions) -> Array:
    """The indices of the interactions that are both sure and large enough to be shown."""
    is_sure = above_noise(family.values, np.asarray(family.stderr))
    return np.flatnonzero(is_sure & (np.abs(family.values) > family.smallest))
