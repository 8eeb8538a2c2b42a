"""rle on texts, against models whose answers are known."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rle_cli
from benchmarks import zoo
from benchmarks.words import explained, ranks_first, reseeded
from tests import toys
from tests.support import stored_records, toy

TEXT = "good it was not bad at all"
KEPT = 0.65  # the mean chance that another word is there


def of_rule(rule, text=TEXT, **options):
    return rle_cli.explain(text, lambda texts: [float(rule(text)) for text in texts], **options)


def shown(record):
    return [(one.members, one.kind, one.in_input) for one in record.interactions]


@pytest.mark.parametrize(("n", "budget"), [(6, 1000), (20, 200), (120, 500)])
def test_on_an_additive_model_an_attribution_is_the_words_weight(n, budget):
    weights = np.random.default_rng(0).uniform(1, 2, n)  # all push one way
    found = explained(lambda words: weights[words].sum(), n, 0, permutations=budget)
    assert found.attributions == pytest.approx(weights, abs=1e-3)
    assert found.interactions == []
    assert found.model_calls <= budget


@pytest.mark.parametrize(
    ("rule", "attributions", "interactions"),
    [
        (lambda text: "good" in text, {"good": 1}, []),
        (lambda text: "good" in text and "not" in text, {"good": KEPT, "not": KEPT}, [([0, 3], "together", None)]),
        (lambda text: "good" in text or "not" in text, {"good": 0.35, "not": 0.35}, [([0, 3], "together", None)]),
        (
            lambda text: "not bad" in text,
            {"not": KEPT, "bad": KEPT},
            [([3, 4], "adjacent", True), ([3, 4], "together", None)],
        ),
        (lambda text: "all good" in text, {}, [([0, 6], "adjacent", False)]),
        (lambda text: "bad not" in text, {}, [([4, 3], "adjacent", False)]),
    ],
    ids=["word", "and", "or", "phrase", "phrase that the text lacks", "neighbours turned round"],
)
def test_a_rule_is_read_at_its_true_size_with_nothing_else(rule, attributions, interactions):
    found = of_rule(rule)
    assert found.attributions == pytest.approx([attributions.get(part, 0) for part in found.parts], abs=1e-9)
    assert sorted(shown(found)) == interactions


def test_direction_and_presence_are_told_from_adjacency():
    rng = np.random.default_rng(0)

    def reader(words):
        return 3.0 * ("7, 2," in f"{words}"[1:-1] + ",") - 2 * (0 in words and 9 in words)

    found = explained(zoo.with_noise(reader, 0.1, rng), 12, 0)
    assert [found.directed[7][2], found.directed[2][7], found.together[0][9]] == pytest.approx([3, 0, -2], abs=0.3)
    assert [(pair.parts, pair.kind, pair.directed) for pair in found.pairs] == [
        ((7, 2), "adjacent", True),
        ((0, 9), "together", False),
    ]


def test_what_the_text_lacks_is_shown_apart_and_last(rle):
    Path("m.py").write_text("def f(texts): return [5 * ('all good' in t) + ('not bad' in t) for t in texts]")
    ran = rle("explain", "--text", TEXT, "--model", "m.py:f", "--no-pictures")
    here, lacking = ran.out.split("side by side, but not in this text")
    assert ("not → bad" in here, "all → good" in lacking, "“all”" in here) == (True, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("own", zoo.OWN_EFFECTS)
def test_a_planted_adjacent_pair_ranks_first(own):
    # Random weights for the slots, with noise on top, hide a pair now and then; the benchmark counts how often.
    assert all(ranks_first("adjacent", 2, own, 12, 0.5 * seed * (own != "slot"), seed) for seed in range(2))


@pytest.mark.slow
@pytest.mark.parametrize(("order", "n", "noise"), [(2, 12, 0.5), (3, 20, 0)], ids=["pair", "triple"])
def test_words_planted_together_rank_first(order, n, noise):
    assert all(ranks_first("together", order, own, n, noise, seed) for seed, own in enumerate(zoo.OWN_EFFECTS[:3]))


@pytest.mark.slow
@pytest.mark.parametrize("name", zoo.FAMILIES)
def test_errors_hold_and_a_new_seed_is_no_change(name):
    ratios, has_adjacent_pair, alarms = reseeded(name, 3, 4, permutations=400)
    assert max(ratios) < 1.4
    assert not any(alarms)
    assert name not in zoo.ORDER_BLIND or not any(has_adjacent_pair)


def test_an_interaction_is_shown_only_if_it_holds_on_the_text_itself():
    # With "good" there, nothing else counts.
    found = of_rule(lambda text: 3 if "good" in text else "not" in text and "all" in text)
    assert found.together[3][6] == pytest.approx(1 - KEPT)
    assert ([3, 6], "together", None) not in shown(found)
    assert ([0, 3], "together", None) in shown(found)


def test_checks_are_the_fewest_words_and_the_models_own_answers():
    found = rle_cli.explain("a dull film but a great cast and good music", toys.sentiment, permutations=400)
    removal, kept = found.checks
    assert (removal.text, removal.top_class.label) == ("a dull film but a cast and music", "negative")
    assert (kept.text, kept.top_class.label, kept.members) == ("great", "positive", [5])
    for check in found.checks:
        assert check.found
        assert check.prediction == pytest.approx(1 / (1 + np.exp(-toys.sentiment([check.text])[0, 1])))
    assert "Without “great” and “good” the answer becomes negative" in found.summary


def test_where_no_deletion_changes_the_class_that_is_said():
    found = rle_cli.explain("a good film", lambda texts: toys.sentiment(texts) + np.array([0, 1]), scores="logits")
    assert (found.checks[0].found, found.checks[0].text) == (False, "")
    assert "No removal was found" in found.summary


@pytest.mark.slow
def test_a_review_is_explained_down_to_the_word_and_fits_a_page(rle):
    filler = ["The", "plot", "of", "this", "film,", "as", "Dr.", "Lee", "tells", "it,", "goes", "on."] * 12
    review = " ".join([*filler, "It", "is", "not", "bad", "and", *filler, "great"])
    record = rle("explain", "--text", review, *toy("sentiment"), "--json").record
    names = record["parts"]
    assert (len(names) > 300, record["model_calls"] <= 1000) == (True, True)
    assert {names[k] for k in np.argsort(record["attributions"])[-2:]} == {"not", "great"}
    assert [names[k] for k in record["interactions"][0]["members"]] == ["not", "bad"]
    assert len(record["together_parts"]) == 40
    for name in ("overlay", "relations"):
        width, height = Image.open(Path(record["dir"], f"{name}.png")).size
        assert height < 1.4 * width
    rle("explain", "--text", review, *toy("sentiment"), "--seed", 1, "--no-pictures", "--out", "again")
    assert rle("diff", "rle-out", "again").status == 0
    assert rle("refit", "again", "--out", "refitted").status == 0
    assert stored_records("refitted") == stored_records("again")


def test_a_text_that_needs_all_its_words_says_so():
    def all_three(batch):
        return [[0, 4 * ({"red", "round", "fruit"} <= set(text.split())) - 2] for text in batch]

    found = rle_cli.explain("red round fruit", model=all_three, scores="logits")
    assert "found no set of fewer than all 3 words that is enough" in found.summary
