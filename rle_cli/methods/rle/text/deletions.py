"""What words add, alone and together, from texts with some of them deleted."""

import numpy as np

from rle_cli.core import KEPT, Array, Interactions
from rle_cli.methods.removal.effects import Rates, subsets
from rle_cli.methods.removal.prefix_design import cheap_sets
from rle_cli.methods.removal.proxy import Proxy
from rle_cli.methods.removal.sampling import at_rates, corners, drawn_sets
from rle_cli.stats import above_noise

# How much the samples keep. They go below KEPT, since what a model does with very few words is the hardest to foretell.
_SAMPLED = (0.2, 1.0)
_SMALLEST = 0.1  # an interaction under this share of the largest attribution is not shown, however sure it is
_LEADING = {2: 40, 3: 14}  # among how many words pairs and triples are estimated
_CALLS_A_WORD = 8  # with as many, each word is also deleted alone


def draw(n: int, count: int, is_random: bool, is_prompt: bool, rng: np.random.Generator) -> Array:
    """(count or fewer, n) which words are kept. The first is the whole text."""
    if is_prompt:  # past half of all sets, there is little left to choose
        first = cheap_sets(n, min(count, 2 ** (n - 1)), rng)
    else:
        first = ~np.eye(n + 1, n, -1, dtype=bool)[: None if count >= _CALLS_A_WORD * n else 1]
    return drawn_sets(first, at_rates(*_SAMPLED, n, rng), count if is_random else min(count, 2**n), not is_random)


def attributions(proxy: Proxy) -> tuple[Array, Array]:
    n = len(proxy.involvement)
    return proxy.effects(subsets(range(n), 1), Rates.uniform(*KEPT, n))


def smallest_shown(effects: Array) -> float:
    return float(_SMALLEST * np.abs(effects).max())


def together(proxy: Proxy, effects: Array) -> list[Interactions]:
    """The pairs, and the triples if there are three words."""
    n, ranked = len(effects), np.argsort(-proxy.involvement, kind="stable")
    families = (subsets(ranked[:leading], order) for order, leading in _LEADING.items() if order <= n)
    rates, smallest = Rates.uniform(*KEPT, n), smallest_shown(effects)
    return [Interactions("together", sets, *proxy.effects(sets, rates), smallest=smallest) for sets in families]


def direct_edits(families: list[Interactions], known: Array, count: int) -> Array:
    """(count or fewer, n) the new sets that try the strongest interactions on the whole text."""
    n, asked = known.shape[1], {row.tobytes() for row in known}
    found = [(-abs(family.values[k]), family.members[k].tolist()) for family in families for k in _standing_out(family)]
    edits: list[Array] = []
    for _, members in sorted(found):
        new = [row for row in corners(members, n)[0] if row.tobytes() not in asked]
        if len(edits) + len(new) <= count:
            edits += new
            asked.update(row.tobytes() for row in new)
    return np.array(edits, dtype=bool).reshape(-1, n)


def holds_on_the_text(family: Interactions, present: Array, scores: Array, noise: float) -> Array:
    """Which interactions were tried by deleting just their members, and had the same sign there."""
    known, holds = dict(zip(map(np.ndarray.tobytes, present), scores, strict=True)), np.zeros(len(family.values), bool)
    for k in _standing_out(family):
        sets, signs = corners(family.members[k], present.shape[1])
        direct = signs @ [known.get(row.tobytes(), np.nan) for row in sets]
        # A random model's single answers can only speak against it, by more than their noise.
        holds[k] = direct / family.values[k] > 1e-3 - 2 * noise * np.sqrt(len(signs)) / abs(family.values[k])
    return holds


def _standing_out(family: Interactions) -> Array:
    return np.flatnonzero(
        above_noise(family.values, np.asarray(family.stderr)) & (np.abs(family.values) > family.smallest)
    )
