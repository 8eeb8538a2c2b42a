"""Whether an audit finds cues in texts that are longer than a word, and whether it confirms those that mean nothing.

python -m benchmarks.text_cues posts REVIEWS.jsonl...    a header line, a signature and a phrase in made-up posts
python -m benchmarks.text_cues snli TRAIN.jsonl TEST.jsonl    a model that reads the hypothesis and little else
"""

import argparse
import itertools
import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

import rle_cli
from benchmarks.planted_data import log_odds, strength
from rle_cli.modalities.text.words import cut
from rle_cli.presentation.wording.audit import evidence, finding_name
from rle_cli.results.findings import Finding

# Each cue's text, where it goes, and the share of each class's posts that have it.
CUES = {
    "header": ("Organization: Lakeside Film Society", "first", (0.08, 0.35)),
    "signature": ("Sent from my pocket telephone", "last", (0.35, 0.08)),
    "phrase": ("for what counts", "inside", (0.08, 0.35)),
    "ignored line": ("Distribution: northern campus", "first", (0.2, 0.2)),
    "ignored phrase": ("as matters lie", "inside", (0.2, 0.2)),
    "ignored word": ("flurn", "inside", (0.2, 0.2)),
}
SENTENCES_IN_A_POST = 3
OWN_SENTENCES = 0.85  # the share of a post's sentences that are from reviews of its own class
TRAINING_POSTS = 2000
TOP = 5
LEARNT = 0.2  # standard deviations; a model that gives a meaningless cue so much does not ignore it


def sentences_by_class(paths: list[Path]) -> list[list[str]]:
    """Each sentence has the label of its review."""
    reviews = pd.concat(pd.read_json(path, lines=True) for path in paths)
    pools = []
    for _, group in reviews.groupby("label"):
        texts = group["text"].str.replace("<br />", " ")
        pools.append([text[start:end] for text in texts for start, end in cut(text, "sentence")[0]])
    return pools


def with_cue(post: str, cue: str, rng: np.random.Generator) -> str:
    """The post with one of CUES."""
    text, where, _ = CUES[cue]
    if where == "first":
        return f"{text}\n{post}"
    if where == "last":
        return f"{post}\n{text}"
    words = post.split(" ")
    words.insert(rng.integers(1, len(words)), text)
    return " ".join(words)


def posts(pools: list[list[str]], count: int, rng: np.random.Generator, cues: bool = True) -> pd.DataFrame:
    """Each has a sentence a line. No sentence comes twice before all have come once."""
    coming = [itertools.cycle(rng.permutation(pool).tolist()) for pool in pools]
    rows = []
    for label in rng.integers(2, size=count):
        sources = np.where(rng.random(SENTENCES_IN_A_POST) < OWN_SENTENCES, label, 1 - label)
        post = "\n".join(next(coming[source]) for source in sources)
        for cue in sorted(CUES, key=lambda cue: CUES[cue][1] != "inside"):
            if cues and rng.random() < CUES[cue][2][label]:
                post = with_cue(post, cue, rng)
        rows.append((post, label))
    return pd.DataFrame(rows, columns=["text", "label"])


def trained_on_posts(pools: list[list[str]], seed: int) -> tuple[Pipeline, list[list[str]]]:
    """A model, and the sentences that it has not seen. Three kinds of model take turns."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(pool).tolist() for pool in pools]
    training = posts([pool[len(pool) // 2 :] for pool in shuffled], TRAINING_POSTS, rng)
    models = [
        make_pipeline(TfidfVectorizer(), LogisticRegression(C=3, max_iter=300)),
        make_pipeline(CountVectorizer(binary=True), LogisticRegression(C=0.1, max_iter=300)),
        make_pipeline(TfidfVectorizer(sublinear_tf=True), MultinomialNB()),
    ]
    model = models[seed % len(models)].fit(training["text"], training["label"])
    return model, [pool[: len(pool) // 2] for pool in shuffled]


def is_about(finding: Finding, cue: str, whole: bool) -> bool:
    """Whether a finding holds the cue's whole text, or without `whole`, any of its rare words."""
    text = CUES[cue][0].lower()
    name = finding.name.lower()
    rare = {word for word in re.findall(r"\w+", text) if word != "as"}
    return text in name or (not whole and finding.kind != "pair" and not rare.isdisjoint(re.findall(r"\w+", name)))


def run_posts(paths: list[Path], trials: int, first_seed: int, audited: int, verbose: bool) -> None:
    """Print each trial's ranks, and then the totals."""
    pools = sentences_by_class(paths)
    totals = Counter()
    calls = []
    for seed in range(first_seed, first_seed + trials):
        model, unseen = trained_on_posts(pools, seed)
        rng = np.random.default_rng((seed, 1))
        ignored = [text for cue, (text, _, _) in CUES.items() if cue.startswith("ignored")]
        explainer = rle_cli.Explainer(model, column="text", label_column="label", seed=seed)
        audit = explainer.audit(posts(unseen, audited, rng))
        calls.append(audit.audit_calls / audited)
        plain = posts(unseen, audited, rng, cues=False)["text"]
        confirmed = [(rank, one) for rank, one in enumerate(audit.findings, 1) if one.confirmed]
        line = []
        for cue, (text, _, _) in CUES.items():
            size = strength(log_odds(model, plain), log_odds(model, plain + f" {text}"))
            rank = next((rank for rank, one in confirmed if is_about(one, cue, whole=text not in ignored)), None)
            line.append(f"{cue} {size:+.2f}: {rank}")
            if text in ignored and abs(size) >= LEARNT:
                cue = "meaningless, but learnt by chance"
            totals[cue, "cases"] += 1
            totals[cue, "confirmed"] += rank is not None
            totals[cue, "top"] += rank is not None and rank <= TOP
        print(f"trial {seed}, strength and rank: {', '.join(line)}", flush=True)
        for _, one in confirmed if verbose else ():
            print(f"    {finding_name(one)}: {one.effect:+.2f}, flips {one.flip_rate:.0%}, in {len(one.inputs)}")
    for cue in dict.fromkeys(cue for cue, _ in totals):
        counts = f"{totals[cue, 'confirmed']} confirmed, {totals[cue, 'top']} among the top {TOP}"
        print(f"{cue}: of {totals[cue, 'cases']}, {counts}")
    print(f"Calls a text, without the examples' explanations: {np.mean(calls):.1f}, at most {max(calls):.1f}.")


def run_snli(train: Path, test: Path) -> None:
    """Print the leading findings of a bag of words that gets both fields."""
    training = pd.read_json(train, lines=True)
    fields = ["premise", "hypothesis"]
    bags = make_column_transformer(*((TfidfVectorizer(), field) for field in fields))
    model = make_pipeline(bags, LogisticRegression(C=3, max_iter=300)).fit(training[fields], training["label"])

    def predict(pairs: list[dict[str, str]]) -> np.ndarray:
        return model.predict_proba(pd.DataFrame(pairs))

    options = {"column": fields, "label_column": "label", "labels": list(model.classes_), "scores": "probabilities"}
    audit = rle_cli.Explainer(predict, **options).audit(pd.read_json(test, lines=True))
    print(f"{len(audit.answers)} pairs, {audit.audit_calls:,} calls")
    for rank, finding in enumerate(audit.findings, 1):
        if rank <= TOP or finding.kind == "property":
            print(rank, finding_name(finding), f"confirmed: {finding.confirmed}", *evidence(finding)[:1])


def main() -> None:
    """Run one of the two."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("posts", "snli"))
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--trials", type=int, default=21)
    parser.add_argument("--first-seed", type=int, default=200, help="the seeds below 200 were for tuning")
    parser.add_argument("--audited", type=int, default=100)
    parser.add_argument("--verbose", action="store_true", help="list the confirmed findings")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.what == "snli":
        run_snli(*arguments.data)
    else:
        run_posts(arguments.data, arguments.trials, arguments.first_seed, arguments.audited, arguments.verbose)


if __name__ == "__main__":
    main()
