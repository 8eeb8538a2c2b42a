"""What one call from a shell costs on a CPU: start-up, memory and disk."""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.reporting import SAMPLES, Cost, run_python, run_rle, with_error
from rle_cli.modalities.text import TEXT

BARE_LOAD = f"import transformers as t; t.AutoModelForSequenceClassification.from_pretrained('{TEXT.default_model}')"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=Path, help="one a line; default: the sample reviews")
    parser.add_argument("--count", type=int, default=8)
    arguments = parser.parse_args()
    texts = pd.read_csv(SAMPLES / "reviews.csv")["text"].tolist()
    texts = (arguments.sentences.read_text().splitlines() if arguments.sentences else texts)[: arguments.count]
    print(f"rle --help: median {median(run_rle('--help').seconds for _ in range(7)):.2f} s of 7")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RLE_CACHE_DIR"] = str(Path(scratch, "cache"))

        def explain(name: str, *given: object) -> Cost:
            return run_rle("explain", *given, "--device", "cpu", "--force", "--out", Path(scratch, name))

        print(f"the first sentence, which converts the model: {explain('cold', '--text', texts[0])}")
        costs = [(explain("warm", "--text", text), run_python("-c", BARE_LOAD)) for text in texts]
        for name, own in zip(
            ("a later sentence", "a script that only loads the model"), zip(*costs, strict=True), strict=True
        ):
            print(
                f"{name}: {with_error([one.seconds for one in own], 1)} s, {max(one.megabytes for one in own):.0f} MB"
            )
        leads = [own.seconds - bare.seconds for own, bare in costs]
        print(f"rle less the script: {with_error(leads, 1)} s; quicker for {sum(lead < 0 for lead in leads)}")
        cost = explain("cold", SAMPLES / "coffee.jpg", "--permutations", 10)
        print(f"the first photo, which converts the model, at 10 calls: {cost}")
        cost = explain("photo", SAMPLES / "coffee.jpg")
        size = sum(path.stat().st_size for path in Path(scratch).glob("photo/coffee*/*"))
        print(f"a later photo: {cost}; its result takes {size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
