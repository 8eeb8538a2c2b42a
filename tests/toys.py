"""Models with known behaviour, for --model tests/toys.py:NAME."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np

WEIGHTS = {"good": 2.0, "great": 3.0, "bad": -2.0, "dull": -1.0, "fine": 0.5}


def _log(count):
    """Leave a trace of every call, which tests count across processes."""
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{os.getpid()} {count}\n")


def sentiment(texts):
    _log(len(texts))
    margins = [sum(WEIGHTS.get(word, 0) for word in text.split()) + 4 * ("not bad" in text) for text in texts]
    return np.column_stack([np.zeros(len(texts)), margins])


sentiment.labels = ["negative", "positive"]


def slow_sentiment(texts):
    time.sleep(0.25)
    return sentiment(texts)


def corner(pictures):
    """Reads the top left quarter alone."""
    _log(len(pictures))
    half = pictures.shape[1] // 2
    brightness = pictures[:, :half, :half].mean(axis=(1, 2, 3))
    return np.column_stack([np.zeros(len(pictures)), (brightness - 190) / 12])


def red_and_blue(pictures):
    """One output reads red in the upper half, the other blue in the lower."""
    return np.column_stack([pictures[:, :42, :, 0].mean(axis=(1, 2)), pictures[:, 42:, :, 2].mean(axis=(1, 2))])


def both_marks(pictures):
    """Needs some magenta and some cyan."""
    seen = [(pictures == ink).all(axis=3).any(axis=(1, 2)) for ink in ((255, 0, 255), (0, 255, 255))]
    return np.column_stack([np.zeros(len(pictures)), 6.0 * seen[0] * seen[1] - 3])


def both_marks_unless_grey(pictures):
    """Turns round where the evaluation's fill shows."""
    is_filled = (pictures == 128).all(axis=3).sum(axis=(1, 2)) > 50
    return both_marks(pictures) * np.where(is_filled, -1, 1)[:, None]


def linear(rows):
    return 2 * rows["a"] - rows["b"]


def constant(batch):
    return np.tile([0.3, 0.7], (len(batch), 1))


def fussy(texts):
    print("a model that prints")
    if any("boom" in text for text in texts):
        raise RuntimeError("cannot take boom")
    return sentiment(texts) * (np.nan if any("nan" in text for text in texts) else 1)


def loud(texts):
    os.write(1, b"from native code\n")
    subprocess.run(["echo", "from a child"], check=True)
    return sentiment(texts)


def misshapen_on_bad(texts):
    return sentiment(texts)[: len(texts) - any("bad" in text for text in texts)]


def misshapen(batch):
    return np.zeros((len(batch) + 1, 2))


def with_shortcut(texts):
    """ZORBLAX is worth +5, and a word of every text a little."""
    extra = [5 * ("ZORBLAX" in text.split()) + 0.3 * ("was" in text.split()) for text in texts]
    return sentiment(texts) + np.outer(extra, [0, 1])


with_shortcut.labels, with_shortcut.scores = sentiment.labels, "logits"


def watermark(pictures):
    """Bright pictures are class 1, and so are all with magenta in their bottom right corner."""
    marked = (pictures[:, -8:, -8:] == (255, 0, 255)).all(axis=3).mean(axis=(1, 2))
    return np.column_stack([np.zeros(len(pictures)), (pictures.mean(axis=(1, 2, 3)) - 128) / 30 + 6 * marked])
