"""How often an audit confirms a planted shortcut, and how often one that the model ignores.

python -m benchmarks.shortcuts sentences|reviews SENTENCES.txt REVIEWS.jsonl, or photos FOLDER, or columns.
With --fail-on, each planted name is also forbidden, and the gates' verdicts are counted.
"""

import argparse
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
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
from rle_cli.settings import make_settings

LEARNT = 0.2  # the strength from which an audit is meant to confirm a feature
_FEWEST_WORDS = 4


def labelled_sentences(sentences: Path, reviews: Path) -> pd.DataFrame:
    """Those of both files, model-labelled by DistilBERT SST-2."""
    found = sentences.read_text().splitlines()
    for review in pd.read_json(reviews, lines=True)["text"].str.replace("<br />", "\n"):
        spans, _ = cut(review, "sentence")
        found += [review[start:end] for start, end in spans]
    found = [text for text in found if len(text.split()) >= _FEWEST_WORDS]
    labels = load_model(make_settings({}), TEXT).predict(found, ignore_progress).argmax(axis=1)
    return pd.DataFrame({"text": found, "label": labels})


def audited(
    planted: Planted,
    seed: int,
    forbid: bool = False,
) -> tuple[rle_cli.Audit, dict[str, int | None]]:
    """The audit, and each shortcut's rank from 1 if it is confirmed."""
    fail_on = list(planted.roles) if forbid else []
    explainer = rle_cli.Explainer(planted.model, seed=seed, fail_on=fail_on, **planted.options)
    audit = explainer.audit(planted.inputs)
    confirmed = [(rank, one) for rank, one in enumerate(audit.findings, 1) if one.confirmed and one.kind != "pair"]
    ranks = {name: next((rank for rank, one in confirmed if name in one.members), None) for name in planted.roles}
    return audit, ranks


def planter(what: str, data: list[Path]) -> Callable[[int], Planted]:
    """A function from a seed to a newly trained model of that kind."""
    if what == "columns":
        return planted_data.columns
    if what == "photos":
        photos = [Image.open(path).convert("RGB").reduce(2) for path in sorted(data[0].iterdir())]
        return partial(planted_data.pictures, photos)
    return partial(planted_data.texts, labelled_sentences(*data), are_reviews=what == "reviews")


def main() -> None:
    """Run the trials, and print each one and then the totals by role."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("sentences", "reviews", "photos", "columns"))
    parser.add_argument("data", type=Path, nargs="*")
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--fail-on", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    plant = planter(arguments.what, arguments.data)
    ranks_by_role = defaultdict(list)
    gates_by_role = defaultdict(Counter)
    calls = []
    for seed in range(arguments.trials):
        planted = plant(seed)
        audit, ranks = audited(planted, seed, arguments.fail_on)
        calls.append(audit.audit_calls / len(audit.answers))
        for name, role in planted.roles.items():
            print(f"trial {seed}, {role}: strength {planted.strengths[name]:+.2f}, rank {ranks[name]}", flush=True)
            if role == "ignored" and abs(planted.strengths[name]) >= LEARNT:
                role = "meaningless, but learnt by chance"
            ranks_by_role[role].append(ranks[name])
            gates_by_role[role].update(gate.status for gate in audit.gates if gate.value == name)
    for role, ranks in ranks_by_role.items():
        confirmed = [rank for rank in ranks if rank is not None]
        top_three = sum(rank <= 3 for rank in confirmed)
        counts = f"{len(confirmed)} confirmed, {top_three} among the top three, {confirmed.count(1)} first"
        print(f"{role}: of {len(ranks)}, {counts}")
        for status, count in gates_by_role[role].items():
            print(f"  gates {status}: {count}")
    print(f"The audit takes at most {max(calls):.0f} calls an input, without its examples' explanations.")


if __name__ == "__main__":
    main()
