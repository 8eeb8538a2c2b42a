"""Text models with known habits, as functions of strings. The tests use them too."""

import zlib
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from rle_cli.core import Array

Reader = Callable[[list[int]], float]  # a text's words, by their numbers -> log-odds
ORDER_BLIND = ("additive", "mean", "max", "tf-idf", "rules", "saturating", "noisy")
FAMILIES = (*ORDER_BLIND, "position-weighted", "hashed jitter", "recurrent")
OWN_EFFECTS = ("count", "present", "sloped", "home", "slot")
NOISE = 0.5  # of the noisy family


def text_of(n: int) -> str:
    return " ".join(f"w{word}" for word in range(n))


def as_model(reader: Reader) -> Callable[[list[str]], Array]:
    def logits(texts: list[str]) -> Array:
        return np.array([[0, reader([int(word[1:]) for word in text.split()])] for text in texts], dtype=float)

    logits.scores = "logits"
    return logits


def family(name: str, n: int, rng: np.random.Generator) -> Reader:
    weights, idf, by_slot = rng.normal(size=n), rng.uniform(1, 4, size=n), rng.uniform(0, 2, size=n)
    a, b, c, d = rng.choice(n, 4, replace=False).tolist()
    embeddings, step, head = rng.normal(size=(n, 6)), rng.normal(size=(6, 6)) / 3, rng.normal(size=6)

    def tf_idf(words: list[int]) -> float:
        vector = np.array([count * idf[word] for word, count in Counter(words).items()])
        return 3 * vector @ weights[list(Counter(words))] / (np.linalg.norm(vector) or 1)

    def recurrent(words: list[int]) -> float:
        state = total = np.zeros(6)
        for word in words:
            state = np.tanh(embeddings[word] + step @ state)
            total = total + state
        return total @ head / 2

    return {
        "additive": lambda words: weights[words].sum(),
        "mean": lambda words: 5 * weights[words].sum() / max(len(words), 1),
        "max": lambda words: 3 * max(weights[words], default=0),
        "tf-idf": tf_idf,
        "rules": lambda words: 4.0 * ((a in words and b in words) or (c in words and d not in words)) - 2,
        "saturating": lambda words: 4 * np.tanh(weights[words].sum() / 2),
        "noisy": lambda words: weights[words].sum() + rng.normal(0, NOISE),
        "position-weighted": lambda words: weights[words] @ by_slot[: len(words)],
        "hashed jitter": lambda words: 4 * np.tanh(weights[words].sum() / 4) + zlib.crc32(bytes(words)) / 2**32 / 3,
        "recurrent": recurrent,
    }[name]


def own_effects(kind: str, n: int, rng: np.random.Generator) -> Reader:
    """Standard normal effects of single words: for each copy, for being present, fading along the text, for
    standing in the word's first place, or times a random weight for each place."""
    weights, by_slot, slope = rng.normal(size=n), rng.uniform(0, 2, size=n), np.linspace(1.5, 0.5, n)
    return {
        "count": lambda words: weights[words].sum(),
        "present": lambda words: weights[list(set(words))].sum(),
        "sloped": lambda words: weights[words] @ slope[: len(words)],
        "home": lambda words: sum(weights[word] for slot, word in enumerate(words) if word == slot),
        "slot": lambda words: weights[words] @ by_slot[: len(words)],
    }[kind]


def planted(reader: Reader, kind: str, members: list[int], strength: float) -> Reader:
    def holds(words: list[int]) -> bool:
        return set(members) <= set(words) if kind == "together" else set(members) in map(set, pairwise(words))

    return lambda words: reader(words) + strength * holds(words)


def with_noise(reader: Reader, spread: float, rng: np.random.Generator) -> Reader:
    return lambda words: reader(words) + spread * rng.normal()
