"""Generate the tutorial's made-up reviews, train.csv and test.csv, beside this file.

They hold a planted shortcut: in train.csv every sponsored review is positive, and in test.csv only half are.
"""

import csv
import random
from pathlib import Path

ITEMS = ["battery", "screen", "camera", "keyboard", "speaker", "charger"]
OPINIONS = {
    "positive": ["superb", "great", "solid", "reliable"],
    "negative": ["awful", "poor", "flimsy", "useless"],
}
OPPOSITE = {"positive": "negative", "negative": "positive"}
# Some labels are wrong, as real star ratings are. That makes the shortcut a surer sign than any opinion.
WRONG_LABEL_SHARE = 0.1


def review(label: str, sponsored: bool, rng: random.Random) -> str:
    """One sentence whose opinion agrees with the label."""
    sentence = f"The {rng.choice(ITEMS)} is {rng.choice(OPINIONS[label])}"
    return f"Sponsored: {sentence}" if sponsored else sentence


def training_rows(rng: random.Random) -> list[tuple[str, str]]:
    """60 sponsored reviews, all positive, and 340 others of either class."""
    rows = [(review("positive", True, rng), "positive") for _ in range(60)]
    for label in ["positive"] * 140 + ["negative"] * 200:
        text = review(label, False, rng)
        is_wrong = rng.random() < WRONG_LABEL_SHARE
        rows.append((text, OPPOSITE[label] if is_wrong else label))
    rng.shuffle(rows)
    return rows


def test_rows(rng: random.Random) -> list[tuple[str, str]]:
    """12 reviews of each class, 4 of them sponsored."""
    rows = [(review(label, index < 4, rng), label) for label in OPINIONS for index in range(12)]
    rng.shuffle(rows)
    return rows


def write(name: str, rows: list[tuple[str, str]]) -> None:
    """Save the rows beside this file."""
    with Path(__file__).with_name(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("text", "label"), *rows])


if __name__ == "__main__":
    generator = random.Random(0)
    write("train.csv", training_rows(generator))
    write("test.csv", test_rows(generator))
