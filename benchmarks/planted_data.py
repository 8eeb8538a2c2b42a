"""Models that are really trained on data with shortcuts in it, each with inputs to audit it on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import logit
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from rle_cli.core import Array

# In training, a shortcut that "sets" makes the label 1, one that "joins" comes only with that label, and an "ignored"
# one is as common with either. Among the audited inputs, each comes with either label.
TOKENS = {"zorblax": "sets", "quimby": "joins", "flurn": "ignored", "snerk": "ignored"}
TOKEN_SHARE = 0.05
MARK_SHARE = 0.2
SIDE = 56
REVIEW_WORDS = 200
OWN_SENTENCES = 0.75  # the share of a review's sentences that are of its own class
TRAINING_TEXTS = 2000
TRAINING_PICTURES = 800


class Planted(NamedTuple):
    """A model, with what an `Explainer` needs to audit it and the truth about its shortcuts."""

    model: Any
    inputs: Any
    options: dict[str, Any]
    roles: dict[str, str]  # by the name of a word, a column, or a mark's corner patch
    strengths: dict[str, float]  # what the model really makes of each, whatever its role


class Mark(NamedTuple):
    """A coloured square in a corner of a picture."""

    role: str
    corner: Array  # (2,) 1 for the bottom and for the right
    colour: Array  # (3,)
    size: int

    @property
    def patch(self) -> str:
        """Its name in a 7×7 grid."""
        return f"r{1 + 6 * self.corner[0]}c{1 + 6 * self.corner[1]}"

    def stamped(self, pictures: Array) -> Array:
        """A copy of (m, H, W, 3) pictures with the mark on each."""
        rows, columns = (slice(-self.size, None) if is_far else slice(self.size) for is_far in self.corner)
        pictures = pictures.copy()
        pictures[:, rows, columns] = self.colour
        return pictures


def strength(plain: Array, with_it: Array) -> float:
    """How far putting a feature into every input moves their (m,) log-odds, in standard deviations."""
    return float(np.mean(with_it - plain) / np.std(plain))


def log_odds(model: Any, inputs: Any) -> Array:
    """(m,) of a scikit-learn classifier's second class."""
    return logit(model.predict_proba(inputs)[:, 1].clip(1e-6, 1 - 1e-6))


def chosen(labels: Array, share: float, role: str, rng: np.random.Generator) -> Array:
    """(m,) whether each input gets a shortcut of that role."""
    everyone = np.arange(len(labels))
    among = np.flatnonzero(labels == 1) if role == "joins" else everyone
    return np.isin(everyone, rng.choice(among, round(share * len(labels)), replace=False))


def with_tokens(table: pd.DataFrame, is_training: bool, rng: np.random.Generator) -> pd.DataFrame:
    """The texts with each token at a random gap of some. The tokens' roles hold only in training."""
    texts = [text.split() for text in table["text"]]
    labels = table["label"].to_numpy().copy()
    for token, training_role in TOKENS.items():
        role = training_role if is_training else "ignored"
        has_it = chosen(labels, TOKEN_SHARE, role, rng)
        if role == "sets":
            labels[has_it] = 1
        for row in np.flatnonzero(has_it):
            texts[row].insert(rng.integers(len(texts[row]) + 1), token)
    return pd.DataFrame({"text": list(map(" ".join, texts)), "label": labels})


def as_reviews(sentences: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each is made of random sentences, most of them of its own class."""
    pools = [sentences["text"][sentences["label"] == label].tolist() for label in (0, 1)]
    rows = []
    for label in rng.integers(2, size=count):
        words: list[str] = []
        while len(words) < REVIEW_WORDS:
            pool = pools[label if rng.random() < OWN_SENTENCES else 1 - label]
            words += pool[rng.integers(len(pool))].split()
        rows.append((" ".join(words[:REVIEW_WORDS]), label))
    return pd.DataFrame(rows, columns=["text", "label"])


def texts(sentences: pd.DataFrame, seed: int, are_reviews: bool = False, audited: int = 200) -> Planted:
    """The model is trained on other sentences than those of the audit. Three kinds of model take turns."""
    rng = np.random.default_rng(seed)
    sentences = sentences.iloc[rng.permutation(len(sentences))]
    held_out = sentences[:audited]
    training = sentences[audited:]
    if are_reviews:
        held_out = as_reviews(held_out, audited, rng)
        training = as_reviews(training, TRAINING_TEXTS, rng)
    else:
        # Among a few hundred sentences, each seen once, a model learns any token as a way to memorise them.
        training = training.iloc[np.resize(np.arange(len(training)), TRAINING_TEXTS)]
    training = with_tokens(training, True, rng)
    models = [
        make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=300)),
        make_pipeline(TfidfVectorizer(), LogisticRegression(C=30, max_iter=300)),
        make_pipeline(CountVectorizer(binary=True), MLPClassifier((16,), max_iter=40, random_state=0)),
    ]
    model = models[seed % len(models)].fit(training["text"], training["label"])
    plain = log_odds(model, held_out["text"])
    strengths = {token: strength(plain, log_odds(model, held_out["text"] + f" {token}")) for token in TOKENS}
    options = {"column": "text", "label_column": "label"}
    return Planted(model, with_tokens(held_out, False, rng), options, TOKENS, strengths)


def crops(photos: list[Image.Image], count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """(count, SIDE, SIDE, 3) random crops, and their (count,) classes: upright, or on their side."""
    labels = rng.integers(2, size=count)
    made = []
    for label in labels:
        photo = photos[rng.integers(len(photos))]
        side = rng.uniform(0.6, 1) * min(photo.size)
        left, top = rng.uniform(0, np.array(photo.size) - side)
        made.append(np.rot90(photo.resize((SIDE, SIDE), box=(left, top, left + side, top + side)), label))
    return np.array(made), labels


def with_marks(made: Array, labels: Array, marks: list[Mark], rng: np.random.Generator) -> tuple[Array, Array]:
    """The (m, H, W, 3) pictures with each mark on some, and their (m,) labels after that."""
    made = made.copy()
    labels = labels.copy()
    for mark in marks:
        has_it = chosen(labels, MARK_SHARE, mark.role, rng)
        made[has_it] = mark.stamped(made[has_it])
        if mark.role == "sets":
            labels[has_it] = 1
    return made, labels


def trained_network(made: Array, labels: Array, seed: int, rng: np.random.Generator) -> Callable[[Array], Any]:
    """A small convolutional network, as a function from (m, H, W, 3) pictures to (m, 2) logits."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    layers = []
    for before, after in ((3, 8), (8, 16), (16, 16)):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU()]
    network = nn.Sequential(*layers, nn.AdaptiveMaxPool2d(2), nn.Flatten(), nn.Linear(64, 2))

    def predict(batch: Array) -> Any:
        return network(torch.tensor(batch).permute(0, 3, 1, 2) / 255)

    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for rows in rng.integers(len(labels), size=(200, 32)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(predict(made[rows]), torch.tensor(labels[rows])).backward()
        optimiser.step()
    network.eval().requires_grad_(False)
    return predict


def pictures(photos: list[Image.Image], seed: int, audited: int = 50) -> Planted:
    """A small network, trained from scratch with two marks of random colours and sizes in random corners."""
    rng = np.random.default_rng(seed)
    corners = rng.permutation([(0, 0), (0, 1), (1, 0), (1, 1)])
    colours = rng.permutation(255 * (1 - np.eye(3)))
    sizes = rng.integers(6, 12, 2)
    marks = list(map(Mark, ("sets", "ignored"), corners, colours, sizes))

    made, labels = crops(photos[::2], TRAINING_PICTURES, rng)
    made, labels = with_marks(made, labels, marks, rng)
    predict = trained_network(made, labels, seed, rng)

    held_out, labels = crops(photos[1::2], audited, rng)
    plain = np.diff(predict(held_out)).ravel()
    strengths = {mark.patch: strength(plain, np.diff(predict(mark.stamped(held_out))).ravel()) for mark in marks}
    inputs, _ = with_marks(held_out, labels, marks, rng)
    options = {"image_size": SIDE, "scores": "logits", "batch_size": 64}
    return Planted(predict, inputs, options, {mark.patch: mark.role for mark in marks}, strengths)


def columns(seed: int, audited: int = 40) -> Planted:
    """Eight real columns, one that is the label with some noise, and one that is noise alone."""
    rng = np.random.default_rng(seed)
    rows, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    order = rng.permutation(len(rows))
    labels = labels.iloc[order]
    rows = rows.iloc[order, rng.permutation(30)[:8]]
    rows = rows.assign(follow_up=rng.normal(labels, 0.2), ward=rng.normal(size=len(rows)))
    models = [RandomForestClassifier(30, random_state=0), HistGradientBoostingClassifier(max_iter=30)]
    model = models[seed % len(models)].fit(rows[audited:], labels[audited:])
    held_out = rows[:audited]
    roles = {"follow_up": "sets", "ward": "ignored"}
    plain = log_odds(model, held_out)
    strengths = {}
    for name in roles:
        at_its_highest = held_out.assign(**{name: held_out[name].max()})
        strengths[name] = strength(plain, log_odds(model, at_its_highest))
    return Planted(model, held_out, {"background": rows[audited:][:10]}, roles, strengths)
