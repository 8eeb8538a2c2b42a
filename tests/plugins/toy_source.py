"""--model count:LETTER gives how often a text has that letter, and the text's length."""

import numpy as np

from rle_cli.models.base import Model, ModelCard
from rle_cli.models.source import source


class LetterCount(Model):
    def __init__(self, name):
        self.card = ModelCard(name, "1", "text", ["letters", "length"], "raw")

    def predict(self, inputs, advance):
        return np.array([[text.count(self.card.name[-1]), len(text)] for text in inputs], dtype=float)


@source(lambda request: request.name.startswith("count:"))
def load(request):
    return LetterCount(request.name)
