"""--method occlusion: what the score loses when one part is removed."""

import numpy as np

from rle_cli.core import Estimate, untouched_layout
from rle_cli.methods.registry import METHODS, Method, Route


def explain(game):
    whole = untouched_layout(game.n_parts)
    losses = game.score(whole[None]) - game.score(np.where(np.eye(game.n_parts), -1, whole))
    return [Estimate(column) for column in losses.T]


METHODS.add("occlusion", Method({"text": Route(explain, budget=500)}, "probability"))
