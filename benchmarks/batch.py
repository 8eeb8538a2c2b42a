"""rle's own cost for each input, and how time and memory grow with a job. The models are trivial."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.reporting import SAMPLES, Cost, run_rle

TRIVIAL = Path(__file__).with_name("trivial.py")
WORDS = ["the", "film", "was", "not", "bad", "good", "dull", "but", "very", "long", "cast", "and"]


def explain(folder: Path, function: str, *arguments: object) -> Cost:
    return run_rle("explain", *arguments, "--model", f"{TRIVIAL}:{function}", "--out", tempfile.mkdtemp(dir=folder))


def growth(title: str, small: Cost, large: Cost) -> None:
    print(
        f"{title}: {small} -> {large}; time ×{large.seconds / small.seconds:.1f}, memory "
        f"{large.megabytes / small.megabytes - 1:+.0%}",
        flush=True,
    )


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        texts, photos = folder / "texts.txt", folder / "photos"
        texts.write_text("".join(" ".join(rng.permutation(WORDS)[:8]) + "\n" for _ in range(2000)))
        photos.mkdir()
        for number in range(21):
            shutil.copy(SAMPLES / "coffee.jpg", photos / f"{number}.jpg")
        for columns in (20, 200):
            pd.DataFrame(rng.normal(size=(1000, columns))).add_prefix("x").to_csv(
                folder / f"{columns}.csv", index=False
            )

        def lines(count: int, *options: object) -> Cost:
            return explain(folder, "text", texts, "--lines", "--rows", f"1-{count}", *options)

        def rows(count: int, columns: int, *options: object) -> Cost:
            return explain(folder, "table", folder / f"{columns}.csv", "--rows", f"1-{count}", *options)

        for name, run in {
            "8-word text": lines,
            "photo": lambda count: explain(folder, "image", photos if count > 1 else photos / "0.jpg"),
            "20-column row": lambda count: rows(count, 20),
        }.items():
            print(
                f"each further {name}, at the defaults, with pictures: {(run(21).seconds - run(1).seconds) / 20:.2f} s",
                flush=True,
            )
        quick = ("--no-pictures", "--permutations", 200)
        growth("200 -> 2,000 texts, 200 permutations, no pictures", lines(200, *quick), lines(2000, *quick))
        growth("20 -> 200 texts, 200 permutations, with pictures", lines(20, *quick[1:]), lines(200, *quick[1:]))
        growth("3,000 -> 30,000 permutations of a text", lines(1), lines(1, "--permutations", 30_000))
        one_photo = ("image", photos / "0.jpg", "--permutations")
        growth(
            "1,000 -> 10,000 permutations of a photo",
            explain(folder, *one_photo, 1000),
            explain(folder, *one_photo, 10_000),
        )
        sampled = ("--no-pictures", "--permutations", 4000)
        growth("100 -> 1,000 rows, 4,000 permutations, no pictures", rows(100, 20, *sampled), rows(1000, 20, *sampled))
        growth("20 -> 200 columns, 5 rows", rows(5, 20), rows(5, 200))


if __name__ == "__main__":
    main()
