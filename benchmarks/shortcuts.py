"""How often an audit confirms a planted shortcut, and how often one that the model ignores.

python -m benchmarks.shortcuts sentences|reviews SENTENCES.txt REVIEWS.jsonl, or photos FOLDER, or columns.
"""

import argparse
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import pandas as pd
from PIL import Image

import rle_cli
from benchmarks import planted_data
from benchmarks.planted_data import Planted
from rle_cli.core import ignore_progress
from rle_cli.modalities.text import TEXT
from rle_cli.modalities.text.words import cut
from rle_cli.models.loading import load_model
from rle_cli.results.findings import Audit
from rle_cli.settings import make_settings

LEARNT = 0.2  # the strength from which an audit is meant to confirm a thing


def labelled_sentences(sentences: Path, reviews: Path) -> pd.DataFrame:
    """Those of both files, model-labelled by DistilBERT SST-2."""
    whole = pd.read_json(reviews, lines=True)["text"].str.replace("<br />", "\n")
    found = [*sentences.read_text().splitlines(), *(text[a:b] for text in whole for a, b in cut(text, "sentence")[0])]
    found = [text for text in found if len(text.split()) > 3]
    labels = load_model(make_settings({}), TEXT).predict(found, ignore_progress).argmax(axis=1)
    return pd.DataFrame({"text": found, "label": labels})


def audited(planted: Planted, seed: int, budget: int | None) -> tuple[Audit, dict[str, int | None]]:
    """With each shortcut's rank, from 1, if it is confirmed."""
    audit = rle_cli.Explainer(planted.model, permutations=budget, seed=seed, **planted.options).audit(planted.inputs)
    confirmed = [(rank, one) for rank, one in enumerate(audit.findings, 1) if one.confirmed and one.kind != "pair"]
    return audit, {name: next((k for k, one in confirmed if name in one.members), None) for name in planted.roles}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("sentences", "reviews", "photos", "columns"))
    parser.add_argument("data", type=Path, nargs="*")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--permutations", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    make = planted_data.columns
    if arguments.what == "photos":
        photos = [Image.open(path).convert("RGB").reduce(2) for path in sorted(arguments.data[0].iterdir())]
        make = partial(planted_data.pictures, photos)
    elif arguments.data:
        make = partial(planted_data.texts, labelled_sentences(*arguments.data), are_reviews=arguments.what == "reviews")
    ranks, shares = defaultdict(list), []
    for seed in range(arguments.trials):
        planted = make(seed)
        audit, found = audited(planted, seed, arguments.permutations)
        shares.append(audit.audit_calls / audit.run_calls)
        for name, role in planted.roles.items():
            print(f"trial {seed}, {role}: strength {planted.strengths[name]:+.2f}, rank {found[name]}", flush=True)
            is_learnt = role == "ignored" and abs(planted.strengths[name]) >= LEARNT
            ranks["meaningless, but learnt by chance" if is_learnt else role].append(found[name])
    for role, own in ranks.items():
        first, three, ever = (sum(rank is not None and rank <= most for rank in own) for most in (1, 3, 100))
        print(f"{role}: of {len(own)}, {ever} confirmed, {three} among the top three, {first} first")
    print(f"The audit's calls are at most {max(shares):.1%} of the explanations'.")


if __name__ == "__main__":
    main()
