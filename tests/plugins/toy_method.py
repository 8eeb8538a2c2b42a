"""--method occlusion: what the score loses when one part is removed."""

import numpy as np

from rle_cli.core import Estimate, untouched_layout
from rle_cli.methods.registry import METHODS, Method, Route


def explain(question):
    whole = untouched_layout(question.n)
    losses = question.ask(whole[None]) - question.ask(np.where(np.eye(question.n), -1, whole))
    return [Estimate(column) for column in losses.T]


METHODS.add("occlusion", Method({"text": Route(explain, budget=500)}, "probability"))
