from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import rle_cli
from rle_cli.errors import UsageError
from rle_cli.targets.naming import find_class
from tests.support import noise, toy

LABELS = "cat,dog,car"
# "fur" speaks for both animals, so it cannot tell them apart.
WEIGHTS = {"fur": [3, 3, 0], "purr": [2, 0, 0], "bark": [0, 1, 0], "the": [0, 0, 0]}


def animals(texts):
    return np.array([sum((np.array(WEIGHTS[word]) for word in text.split()), np.zeros(3)) for text in texts])


@pytest.mark.parametrize(
    ("scores", "model"), [("logits", animals), ("probabilities", lambda texts: softmax(animals(texts), axis=1))]
)
def test_words_that_serve_both_classes_drop_out(scores, model):
    found = rle_cli.explain("the fur purr bark", model, method="ime", labels=LABELS, scores=scores, against="dog")
    assert found.attributions == pytest.approx([0, 0, 2, -1], abs=1e-6)
    assert (found.target.label, found.against.label, found.scale) == ("cat", "dog", "log-odds")
    assert found.prediction == pytest.approx(softmax([5, 4, 0])[0])
    assert "cat rather than dog" in found.summary


def test_a_row_is_explained_by_the_difference_of_two_logits():
    table = pd.DataFrame({"a": [2.0, 0, 0], "b": [3.0, 0, 0]})

    def model(rows):
        return np.column_stack([rows["a"] + rows["b"], rows["b"], np.zeros(len(rows))])

    found = rle_cli.explain(table[:1], model, background=table[1:], labels=LABELS, scores="logits", against="dog")
    assert found.attributions == pytest.approx([2, 0])


def test_a_pictures_map_and_checks_are_about_the_two_classes():
    def model(pictures):
        is_bright = pictures > 200
        left, right = 11 * is_bright[:, :28, :28, 0].mean(axis=(1, 2)), 11 * is_bright[:, :28, 28:, 2].mean(axis=(1, 2))
        return np.column_stack([left + right - 4, right, np.full(len(pictures), 9)])

    picture = noise(56, 56) // 32
    picture[:28:2, :28, 0] = picture[:28:2, 28:, 2] = 220  # stripes, which a check's blur removes too
    found = rle_cli.explain(picture, model, image_size=56, labels=LABELS, scores="logits", target="cat", against="dog")
    assert found.heatmap[:28, :28].mean() > 5 * abs(found.heatmap[:28, 28:].mean() - found.heatmap[28:].mean())
    # The top class is "car" throughout, so only the two classes' order can turn.
    assert (found.checks[0].found, found.checks[0].top_class.label) == (True, "car")
    assert "the order of the two classes turns" in found.summary


def test_against_the_top_class_the_target_is_the_runner_up():
    options = {"method": "ime", "labels": LABELS, "scores": "logits", "against": "cat"}
    assert rle_cli.explain("fur purr", animals, **options).target.label == "dog"
    with pytest.raises(UsageError, match="is the target itself"):
        rle_cli.explain("fur purr", animals, target="cat", **options)


def test_a_result_against_a_class_is_stored_apart(rle):
    options = ("--text", "a good film", *toy("sentiment"), "--permutations", 100, "--no-pictures", "--json")
    plain, against = rle("explain", *options).record, rle("explain", *options, "--against", "negative").record
    assert (plain["against"], against["against"]) == (None, {"index": 0, "label": "negative"})
    assert Path(plain["dir"]).is_dir()
    assert plain["dir"] != against["dir"]


def test_an_unknown_label_is_answered_with_those_that_contain_it():
    labels = ["catamaran", "tabby, tabby cat", "Persian_cat", *(f"thing {k}" for k in range(20))]
    with pytest.raises(UsageError, match=r"These labels contain it: 'tabby cat', 'Persian_cat'\.$"):
        find_class("cat", labels)
    with pytest.raises(UsageError, match=r"--against 'maran' .* 'catamaran'"):
        find_class("maran", labels, "--against")
