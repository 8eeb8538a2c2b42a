import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rle_cli.cli.progress import RunProgress
from rle_cli.evaluation import curves
from rle_cli.modalities.image.patches import Regions, superpixels
from rle_cli.targets.scales import target_scores
from tests import toys
from tests.support import bright_corner, sentences, toy

IMAGES = (*toy("corner"), "--image-size", 56, "--grid", 4, "--no-pair-checks", "--json")


def best_possible_irof(picture):
    segments = superpixels(picture)
    regions = Regions(picture, segments, np.full_like(picture, 128))

    def score(layouts):
        return target_scores(toys.corner(np.asarray(regions.build(layouts))), [1], "logits", "probability")[:, 0]

    # The model is additive in log-odds, so the order of single removals is the best one.
    n = len(regions.names)
    return curves.irof(curves.removal_curve(score, -score(np.where(np.eye(n), -1, np.arange(n)))))


@pytest.mark.slow
def test_on_a_model_that_reads_one_region_only_random_falls_short(rle):
    picture = bright_corner()
    Image.fromarray(picture).save("a.png")
    methods = "rle,rle-paper,ime,lime,shap,shap-bpt,random"
    ran = rle("evaluate", "a.png", *IMAGES, "--methods", methods, "--permutations", 600)
    irofs = {row["method"]: row["irof"] for row in ran.records}
    best = best_possible_irof(picture)
    assert irofs.pop("random") < best - 0.2
    assert irofs.pop("rle-paper") > best - 0.15
    assert len(irofs) == 5
    assert min(irofs.values()) > best - 0.03, irofs
    assert max(row["model_calls"] for row in ran.records) <= 600
    assert {path.name for path in Path("rle-out/evaluation").glob("[!.]*")} == {
        "summary.csv",
        "summary.md",
        "scores.csv",
        "curves.png",
        "sheet.png",
    }


def test_irof_does_not_depend_on_the_batch_or_other_inputs(rle):
    for seed, name in enumerate(("a.png", "b.png")):
        Image.fromarray(bright_corner(seed=seed)).save(name)
    options = (*IMAGES, "--methods", "rle,random", "--permutations", 100, "--no-pictures")
    together = rle("evaluate", "a.png", "b.png", *options).records
    alone = rle("evaluate", "b.png", *options, "--batch-size", 7, "--out", "alone").records
    assert [row["irof"] for row in alone] == [row["irof"] for row in together[2:]]


@pytest.mark.slow
def test_stored_work_is_reused_and_an_evaluation_goes_on(rle, toy_calls):
    Path("t.txt").write_text(sentences(3))
    options = ("t.txt", "--lines", *toy("sentiment"), "--permutations", 300, "--no-pictures")
    rle("explain", *options, "--rows", 1)
    (record,) = Path("rle-out").glob("*/explanation.json")
    written = record.stat().st_mtime_ns
    first = rle("evaluate", *options, "--rows", "1-2", "--json").records
    assert record.stat().st_mtime_ns == written
    whole = rle("evaluate", *options, "--json").records
    assert whole[:6] == first
    assert all((row["pair_agreement"] is None) == (row["method"] == "random") for row in first)
    # Both sentences have "bad" somewhere before "not", and the model reads only the other order.
    assert all(row["pair_prediction"] > 0.8 for row in first if row["method"] == "rle")
    earlier_calls = len(toy_calls())
    table = rle("evaluate", *options).out
    # A function is asked again only about each result's input and the copies that its witness holds.
    witnesses = [json.loads(path.read_text()) for path in Path("rle-out").glob("*/witness.json")]
    asked = sum(count for _, count in toy_calls()[earlier_calls:])
    assert asked == len(whole) + sum(len(witness["layouts"]) for witness in witnesses) <= 3 * len(whole)
    mean = np.mean([row["irof"] for row in whole if row["method"] == "rle"])
    assert f"{mean:.3f} ±" in table
    assert f"| rle | 3 | {mean:.3f} ±" in Path("rle-out/evaluation/summary.md").read_text()


def test_progress_counts_a_reused_result_once(rle, monkeypatch):
    Path("t.txt").write_text(sentences(3))
    options = ("t.txt", "--lines", *toy("sentiment"), "--methods", "rle", "--permutations", 100, "--no-pictures")
    rle("evaluate", *options, "--rows", "1-2")
    started = []
    monkeypatch.setattr(RunProgress, "started", lambda self, name, calls: started.append(name))
    assert rle("evaluate", *options).status == 0
    assert started == ["rle: t.txt:3"]
