"""Models that take no time, so that what is measured is rle."""

import pandas as pd

from rle_cli.core import Array


def text(texts: list[str]) -> list[float]:
    return [text.count("good") - text.count("dull") + 2.0 * ("not bad" in text) for text in texts]


def image(pictures: Array) -> Array:
    return pictures[:, 40:120:8, 60:180:8].mean(axis=(1, 2, 3))


def table(rows: pd.DataFrame) -> Array:
    values = rows.to_numpy()
    return values.sum(axis=1) + values[:, 0] * values[:, 1]
