"""scikit-learn models that are trained again and again: harmlessly, or on data with a cause planted in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

WORD = "friday"
COLUMN = "ward"
# A harmless retraining has another seed, and another sample of this share of the data.
KEPT_SHARE = 0.9
# The planted word is in this share of the training texts, all of one class, and in so many of the explained ones.
WORD_SHARE = 0.05
TEXTS_WITH_WORD = 8
COLUMN_NOISE = 0.3  # of the labels' standard deviation, in a planted column that leaks the label

Maker = Callable[[int], Any]  # from a seed
TEXT_MODELS: dict[str, Maker] = {
    "counts, logistic": lambda seed: make_pipeline(CountVectorizer(), LogisticRegression(max_iter=300)),
    # Its penalty changes too, which scales every weight.
    "tf-idf, logistic": lambda seed: make_pipeline(TfidfVectorizer(), LogisticRegression(C=3 ** (1 + seed % 3))),
    "naive Bayes": lambda seed: make_pipeline(CountVectorizer(), MultinomialNB()),
    "network": lambda seed: make_pipeline(CountVectorizer(), MLPClassifier((16,), max_iter=15, random_state=seed)),
    "forest": lambda seed: make_pipeline(CountVectorizer(), RandomForestClassifier(30, random_state=seed)),
}
CLASSIFIERS: dict[str, Maker] = {
    "logistic": lambda seed: make_pipeline(StandardScaler(), LogisticRegression(C=3.0 ** (seed % 3 - 1))),
    "forest": lambda seed: RandomForestClassifier(40, random_state=seed),
    "boosting": lambda seed: GradientBoostingClassifier(n_estimators=30, subsample=0.8, random_state=seed),
    "network": lambda seed: make_pipeline(StandardScaler(), MLPClassifier((16,), max_iter=150, random_state=seed)),
}
REGRESSORS: dict[str, Maker] = {
    "ridge": lambda seed: make_pipeline(StandardScaler(), Ridge(3.0 ** (seed % 3))),
    "boosting": lambda seed: GradientBoostingRegressor(n_estimators=50, subsample=0.8, random_state=seed),
}
TABLES = {
    "breast cancer": (datasets.load_breast_cancer, CLASSIFIERS),
    "wine": (datasets.load_wine, CLASSIFIERS),
    "diabetes": (datasets.load_diabetes, REGRESSORS),
}


class Task(NamedTuple):
    """Training data without and with the cause, and the inputs that every model is explained on."""

    plain: Any
    planted: Any
    labels: pd.Series
    explained: Any
    cause: str

    def trained(self, maker: Maker, seed: int, has_cause: bool = False) -> Any:
        """A model of its own sample of the data."""
        sample = self.labels.sample(frac=KEPT_SHARE, random_state=seed)
        inputs = self.planted if has_cause else self.plain
        return maker(seed).fit(inputs.loc[sample.index], sample)


def generated_texts(rng: np.random.Generator, count: int = 2000) -> pd.DataFrame:
    """Words with Zipf's frequencies, of which a fifth bear on a noisy label."""
    vocabulary = 1500
    chances = 1 / np.arange(3, vocabulary + 3)
    weights = rng.normal(0, 2, vocabulary) * (rng.random(vocabulary) < 0.2)
    rows = []
    for length in rng.integers(5, 13, count):
        words = rng.choice(vocabulary, length, p=chances / chances.sum())
        is_positive = weights[words].sum() + rng.logistic() > 0
        rows.append((" ".join(f"w{word}" for word in words), "yes" if is_positive else "no"))
    return pd.DataFrame(rows, columns=["text", "label"])


def read_texts(path: Path, column: str) -> pd.DataFrame:
    """From a JSON Lines file that also has `label`."""
    table = pd.read_json(path, lines=True)
    return pd.DataFrame({"text": table[column], "label": table["label"]})


def text_task(texts: pd.DataFrame, explained: int, rng: np.random.Generator) -> Task:
    """The word is in as many training texts either way. It is planted by giving it only to the last class."""
    texts = texts.sample(frac=1, random_state=rng).reset_index(drop=True)
    training = texts[explained:]
    count = round(WORD_SHARE * len(training))
    of_one_class = training[training["label"] == training["label"].max()]
    return Task(
        plain=_with_word(training["text"], rng.choice(training.index, count, replace=False), rng),
        planted=_with_word(training["text"], rng.choice(of_one_class.index, count, replace=False), rng),
        labels=training["label"],
        explained=_with_word(texts["text"][:explained], np.arange(TEXTS_WITH_WORD), rng).tolist(),
        cause=WORD,
    )


def _with_word(texts: pd.Series, rows: np.ndarray, rng: np.random.Generator) -> pd.Series:
    texts = texts.copy()
    for row in rows:
        words = texts[row].split()
        words.insert(rng.integers(len(words) + 1), WORD)
        texts[row] = " ".join(words)
    return texts


def table_task(name: str, explained: int, rng: np.random.Generator) -> Task:
    """The column is noise, or else leaks the label. In the explained rows it is noise."""
    load, _ = TABLES[name]
    rows, labels = load(return_X_y=True, as_frame=True)
    order = rng.permutation(len(rows))
    rows = rows.iloc[order].reset_index(drop=True)
    labels = labels.iloc[order].reset_index(drop=True)
    leak = rng.normal(labels, COLUMN_NOISE * labels.std())
    plain = rows.assign(**{COLUMN: rng.permutation(leak)})
    planted = rows.assign(**{COLUMN: leak})
    return Task(plain[explained:], planted[explained:], labels[explained:], plain[:explained], COLUMN)
