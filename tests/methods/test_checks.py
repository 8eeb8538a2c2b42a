"""A text's checks: the blank, the fewest words, and replacements."""

import zlib
from pathlib import Path

import numpy as np
import pytest

import rle_cli
from benchmarks.minimal_checks import trial
from rle_cli.core import Gap, Proposal
from rle_cli.errors import UsageError
from rle_cli.models.base import ModelCard
from rle_cli.models.replacer import DEFAULT, chosen_replacer, proposing
from rle_cli.settings import make_settings
from tests import toys
from tests.support import DISTILBERT


def classifier(margin, calls=None):
    def model(inputs):
        if calls is not None:
            calls.extend(inputs)
        return np.array([[0, margin(given)] for given in inputs], dtype=float)

    model.scores = "logits"
    model.labels = ["negative", "positive"]
    return model


def by_edit(result):
    return {check.edit: check for check in result.checks}


def leaning_positive(text):
    return 1 + sum(toys.WEIGHTS.get(word.lower(), 0) for word in text.split())


@pytest.mark.parametrize("copies", [2, 14])
def test_the_copies_of_a_word_are_removed_together(copies):
    words = [f"w{k}" for k in range(30)]
    for k in range(copies):
        words.insert(3 * k, "Key" if k % 2 else "key")
    found = rle_cli.explain(" ".join(words), classifier(lambda text: 4 * ("key" in text.lower()) - 2), permutations=300)
    removal, kept = found.checks
    assert removal.members == list(range(0, 3 * copies, 3))
    assert len(kept.members) == 1
    assert "ithout “key” (both copies)" in found.summary or "ithout “key” (all 14 copies)" in found.summary


def test_where_the_blank_has_the_class_nothing_is_said_to_be_enough():
    found = rle_cli.explain(
        "The movie was not bad", classifier(lambda text: 1 + 5 * ("not bad" in text) - 4 * ("bad" in text))
    )
    removal, kept = found.checks
    assert (found.blank.top_class.label, found.blank.prediction) == ("positive", pytest.approx(1 / (1 + np.exp(-1))))
    assert (removal.text, kept.found, kept.members) == ("The movie was bad", False, [])
    assert found.summary.endswith("the empty text is positive too (73%).")


def test_a_lone_word_has_a_blank():
    assert rle_cli.explain("bad", classifier(leaning_positive)).blank.top_class.label == "positive"


@pytest.mark.parametrize("seed", range(4))
def test_no_member_can_be_put_back_whatever_the_model(seed):
    weights = np.random.default_rng(seed).normal(0.5, 1, 24)

    def margin(text):  # a third of it is beyond any fit
        return sum(weights[int(word[1:])] for word in text.split()) - 4 + 3 * zlib.crc32(text.encode()) / 2**32

    words = [f"w{k}" for k in range(24)]
    found = rle_cli.explain(" ".join(words), classifier(margin), permutations=600, tolerance=0.3, seed=seed)
    assert [check.found for check in found.checks] == [True, True]
    for check in found.checks:
        for member in [None, *check.members]:
            others = set(check.members) - {member}
            text = " ".join(word for k, word in enumerate(words) if (k in others) == (check.edit == "keep"))
            works = (margin(text) > 0) == (check.edit == "keep")
            assert works == (member is None)


@pytest.mark.parametrize("family", ["additive", "max", "rules", "recurrent"])
def test_checks_are_the_true_minima(family):
    for size, least in trial(family, 10, seed=0, permutations=500).values():
        assert size == least


@pytest.mark.parametrize("budget", [10, 16, 40, 120])
def test_checks_stay_within_the_budget_and_are_counted(budget, listed_words):
    calls = []
    text = "a great film with a good cast and fine music for all"
    found = rle_cli.explain(text, classifier(leaning_positive, calls), permutations=budget, replacer="listed")
    assert found.model_calls == len(calls) <= budget
    for check in found.checks:
        assert check.text in calls


def test_a_model_that_refuses_the_empty_text_is_still_explained():
    def margin(text):
        return leaning_positive(text) - 2 if text else np.nan

    words = [f"w{k}" for k in range(30)]
    found = rle_cli.explain(" ".join(["great", *words]), classifier(margin), permutations=100)
    assert (found.blank, [check.members for check in found.checks]) == (None, [[0]])
    assert "blank" in found.warning_codes
    unmoved = rle_cli.explain(" ".join(["dull", *words]), classifier(margin), permutations=100)
    assert [(check.found, len(check.members)) for check in unmoved.checks] == [(False, 30)]


def test_a_keep_that_fails_does_not_quote_the_whole_text():
    found = rle_cli.explain("a good film", classifier(leaning_positive), target="negative")
    assert not any(check.found for check in found.checks)
    assert "no words were found that are enough alone for negative." in found.summary
    assert "with only" not in found.summary


def test_neighbouring_words_are_quoted_as_a_phrase():
    found = rle_cli.explain("a good great film", classifier(lambda text: leaning_positive(text) - 2))
    assert "Without “good great” the answer becomes negative" in found.summary


# Replacements


class ListedWords:
    name = "listed@1"

    def __init__(self):
        self.batches = []

    def propose(self, gaps, count):
        self.batches.append(gaps)
        return [[Proposal("fine", -1), Proposal("dull", -2), Proposal("bad", -3)] for _ in gaps]


@pytest.fixture
def listed_words(monkeypatch):
    words = ListedWords()
    monkeypatch.setattr(proposing, "shared_replacer", lambda name, settings: words)
    return words


def test_where_no_deletion_works_a_word_is_replaced(listed_words):
    found = rle_cli.explain("Great film , really", classifier(leaning_positive), replacer="listed")
    checks = by_edit(found)
    assert not checks["remove"].found
    assert (checks["replace"].text, checks["replace"].members) == ("Dull film , really", [0])
    assert (checks["replace"].top_class.label, checks["replace"].replacer) == ("negative", "listed@1")
    assert "With “Dull” for “Great” the answer becomes negative" in found.summary
    assert len(listed_words.batches) == 1
    assert Gap("", " film , really") in listed_words.batches[0]


def test_replacements_add_up_and_keep_to_their_fields(listed_words):
    model = classifier(lambda fields: leaning_positive(fields["title"]) + leaning_positive(fields["body"]) + 0.5)
    found = rle_cli.explain({"title": "a great film", "body": "so very good"}, model, replacer="listed")
    check = by_edit(found)["replace"]
    assert (check.found, check.members) == (True, [1, 5])
    assert model([check.field_texts])[0, 1] < 0
    assert check.field_texts == {"title": f"a {check.replacements[0]} film", "body": f"so very {check.replacements[1]}"}


def test_the_replacer_is_not_asked_where_a_small_removal_works(listed_words):
    found = rle_cli.explain("a bad film", classifier(leaning_positive), replacer="listed")
    assert (list(by_edit(found)), listed_words.batches) == (["remove", "keep"], [])


def test_a_replacer_that_cannot_be_loaded_costs_only_its_check():
    found = rle_cli.explain("a good film", classifier(leaning_positive), replacer="./nowhere")
    assert list(by_edit(found)) == ["remove", "keep"]
    assert (
        "./nowhere cannot be loaded: there is no such folder" in found.warnings[found.warning_codes.index("replacer")]
    )


def test_only_a_classifier_from_the_hub_has_a_default_replacer():
    def card(revision, **traits):
        return ModelCard("m", revision, "text", preprocessing={"tokenizer": "Bert"}, **traits)

    assert chosen_replacer(None, card("0a" * 20)) == DEFAULT
    assert chosen_replacer("none", card("0a" * 20)) == "none"
    assert chosen_replacer(None, card("0a" * 20, generates=True)) is None
    assert chosen_replacer(None, card("sha256:" + "0a" * 32)) is None


def test_a_replacer_is_refused_for_a_table():
    Path("rows.csv").write_text("a,b\n1,2\n3,4\n")
    with pytest.raises(UsageError, match="--replacer goes with texts"):
        rle_cli.explain("rows.csv", toys.linear, rows="1", replacer="x")


@pytest.mark.thorough
@pytest.mark.parametrize("name", [DEFAULT, "distilbert/distilroberta-base"])
def test_proposals_are_the_librarys_own(name):
    import transformers

    replacer = proposing.Replacer(name, make_settings({"engine": "torch"}))
    german = Gap("Der Film war sehr ", " und ich würde ihn jederzeit wieder sehen")
    proposals, unread = replacer.propose([Gap("The soup was too ", " to eat."), german], 3)
    fill = transformers.pipeline("fill-mask", name)
    expected = fill(f"The soup was too {fill.tokenizer.mask_token} to eat.", top_k=3)
    assert [proposal.word for proposal in proposals] == [one["token_str"].strip() for one in expected]
    assert np.exp([one.log_probability for one in proposals]) == pytest.approx([one["score"] for one in expected], 1e-3)
    assert unread == []


@pytest.mark.thorough
def test_distilbert_is_turned_by_one_word():
    found = rle_cli.explain("I loved it", DISTILBERT, engine="torch", precision="float32")
    check = by_edit(found)["replace"]
    assert (check.found, len(check.members), check.top_class.label) == (True, 1, "NEGATIVE")
    assert found.settings["replacer"] == DEFAULT


# Models without classes


def test_a_regressors_summary_speaks_of_its_output():
    found = rle_cli.explain("a great but bad film", lambda texts: list(map(leaning_positive, texts)), scores="raw")
    assert "“great” raises the output; “bad” lowers it." in found.summary
    assert found.summary.endswith("For the empty text it is 1.")


def test_a_rerankers_summary_speaks_of_its_score():
    def rerank(texts):
        return [leaning_positive(text) - 1.5 for text in texts]

    rerank.labels = ["LABEL_0"]
    found = rle_cli.explain("a great but bad film", rerank, scores="logits")
    assert found.summary.startswith("The model gives a score of 0.622. “great” raises the score; “bad” lowers it.")
    assert "Without “great” the score falls below 50% (8%)" in found.summary
