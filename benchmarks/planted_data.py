"""Models that are really trained on data with shortcuts in it, each with inputs to audit it on."""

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
TOKEN_SHARE, MARK_SHARE, SIDE = 0.05, 0.2, 56
REVIEW_WORDS, OWN_SENTENCES, TRAINING_TEXTS = 200, 0.75, 2000


class Planted(NamedTuple):
    model: Any
    inputs: Any
    options: dict[str, Any]
    roles: dict[str, str]  # by the name of a word, a column, or a mark's corner patch
    strengths: dict[str, float]  # what the model really makes of each, whatever its role


def strength(plain: Array, with_it: Array) -> float:
    """How far putting a thing into every input moves the log-odds, in their standard deviations."""
    return float(np.mean(with_it - plain) / np.std(plain))


def log_odds(model: Any, inputs: Any) -> Array:
    return logit(model.predict_proba(inputs)[:, 1].clip(1e-6, 1 - 1e-6))


def chosen(labels: Array, share: float, role: str, rng: np.random.Generator) -> Array:
    among = np.flatnonzero(labels == 1) if role == "joins" else np.arange(len(labels))
    return np.isin(np.arange(len(labels)), rng.choice(among, round(share * len(labels)), replace=False))


def with_tokens(table: pd.DataFrame, is_training: bool, rng: np.random.Generator) -> pd.DataFrame:
    texts, labels = [text.split() for text in table["text"]], table["label"].to_numpy().copy()
    for token, role in TOKENS.items():
        has = chosen(labels, TOKEN_SHARE, role if is_training else "ignored", rng)
        labels |= has & is_training & (role == "sets")
        for row in np.flatnonzero(has):
            texts[row].insert(rng.integers(len(texts[row]) + 1), token)
    return pd.DataFrame({"text": list(map(" ".join, texts)), "label": labels})


def as_reviews(sentences: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each is made of random sentences, most of them of its own class."""
    pools, rows = [sentences["text"][sentences["label"] == label].tolist() for label in (0, 1)], []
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
    held, training = sentences[:audited], sentences[audited:]
    if are_reviews:
        held, training = as_reviews(held, audited, rng), as_reviews(training, TRAINING_TEXTS, rng)
    else:
        # Among a few hundred sentences, each seen once, a model learns any token as a way to memorise them.
        training = training.iloc[np.resize(np.arange(len(training)), TRAINING_TEXTS)]
    training = with_tokens(training, True, rng)
    model = [
        make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=300)),
        make_pipeline(TfidfVectorizer(), LogisticRegression(C=30, max_iter=300)),
        make_pipeline(CountVectorizer(binary=True), MLPClassifier((16,), max_iter=40, random_state=0)),
    ][seed % 3].fit(training["text"], training["label"])
    plain = log_odds(model, held["text"])
    strengths = {token: strength(plain, log_odds(model, held["text"] + f" {token}")) for token in TOKENS}
    options = {"column": "text", "label_column": "label"}
    return Planted(model, with_tokens(held, False, rng), options, TOKENS, strengths)


def crops(photos: list[Image.Image], count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Random crops. A class is whether the crop is upright or on its side."""
    made, labels = [], rng.integers(2, size=count)
    for label in labels:
        photo = photos[rng.integers(len(photos))]
        side = rng.uniform(0.6, 1) * min(photo.size)
        left, top = rng.uniform(0, np.array(photo.size) - side)
        made.append(np.rot90(photo.resize((SIDE, SIDE), box=(left, top, left + side, top + side)), label))
    return np.array(made), labels


def pictures(photos: list[Image.Image], seed: int, audited: int = 50) -> Planted:
    """A small network, trained from scratch with two marks of random colours and sizes in random corners."""
    import torch
    from torch import nn

    rng = np.random.default_rng(seed)
    corners, inks = rng.permutation([(0, 0), (0, 1), (1, 0), (1, 1)]), rng.permutation(255 * (1 - np.eye(3)))
    marks = list(zip(("sets", "ignored"), corners, inks, rng.integers(6, 12, 2), strict=False))

    def stamped(made: Array, corner: Array, ink: Array, size: int) -> Array:
        made = made.copy()
        made[:, *(slice(-size, None) if is_far else slice(size) for is_far in corner)] = ink
        return made

    def marked(made: Array, labels: Array) -> tuple[Array, Array]:
        for role, *mark in marks:
            has = chosen(labels, MARK_SHARE, role, rng)
            made[has] = stamped(made[has], *mark)
            labels = labels | has & (role == "sets")
        return made, labels

    def planes(batch: Array) -> Any:
        return torch.tensor(batch).permute(0, 3, 1, 2) / 255

    torch.manual_seed(seed)
    layers = [(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in ((3, 8), (8, 16), (16, 16))]
    network = nn.Sequential(*sum(layers, ()), nn.AdaptiveMaxPool2d(2), nn.Flatten(), nn.Linear(64, 2))
    (made, labels), optimiser = marked(*crops(photos[::2], 800, rng)), torch.optim.Adam(network.parameters(), 3e-3)
    for rows in rng.integers(len(labels), size=(200, 32)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(planes(made[rows])), torch.tensor(labels[rows])).backward()
        optimiser.step()
    network.eval().requires_grad_(False)
    names = [f"r{1 + 6 * corner[0]}c{1 + 6 * corner[1]}" for _, corner, _, _ in marks]
    made, labels = crops(photos[1::2], audited, rng)
    plain, *with_marks = (
        np.diff(network(planes(batch))).ravel() for batch in (made, *(stamped(made, *mark) for _, *mark in marks))
    )
    return Planted(
        lambda batch: network(planes(batch)),
        marked(made, labels)[0],
        {"image_size": SIDE, "scores": "logits", "batch_size": 64},
        {name: role for name, (role, *_) in zip(names, marks, strict=True)},
        {name: strength(plain, with_it) for name, with_it in zip(names, with_marks, strict=True)},
    )


def columns(seed: int, audited: int = 40) -> Planted:
    """Eight real columns, one that is the label with some noise, and one that is noise alone."""
    rng = np.random.default_rng(seed)
    rows, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    order = rng.permutation(len(rows))
    rows, labels = rows.iloc[order, rng.permutation(30)[:8]], labels.iloc[order]
    rows = rows.assign(follow_up=rng.normal(labels, 0.2), ward=rng.normal(size=len(rows)))
    model = [RandomForestClassifier(30, random_state=0), HistGradientBoostingClassifier(max_iter=30)][seed % 2]
    model.fit(rows[audited:], labels[audited:])
    held, roles = rows[:audited], {"follow_up": "sets", "ward": "ignored"}
    plain = log_odds(model, held)
    strengths = {name: strength(plain, log_odds(model, held.assign(**{name: held[name].max()}))) for name in roles}
    return Planted(model, held, {"background": rows[audited:][:10]}, roles, strengths)
