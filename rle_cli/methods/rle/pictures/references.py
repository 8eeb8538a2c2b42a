"""What a picture's masked areas are filled from.

A model reacts to any one reference in a way of its own. Only what holds across many is the picture's. Half the samples
use flat colours from the picture, which remove everything. Half use its large pieces flattened, which keep colour.
"""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array, Grid
from rle_cli.methods.rle.pictures.superpixels import channel_means, cut_along_edges
from rle_cli.methods.rle.pictures.tuning import TUNING


@dataclass(frozen=True)
class References:
    """Pictures to mask with, and how often each is drawn."""

    pictures: Array  # (references, H, W, 3) uint8
    chances: Array  # (references,)
    flat_colours: Array  # (colours, 3) those of the flat pictures

    @classmethod
    def of(cls, picture: Array, edge_strength: Array) -> "References":
        """From an (H, W, 3) picture and its (H, W) edge strength."""
        colours = channel_means(picture, Grid(side=TUNING.colour_grid).patch_map(picture.shape))
        flat = [np.broadcast_to(colour, picture.shape) for colour in colours]
        flattened = []
        for n_pieces in TUNING.flattened_pieces:
            pieces = cut_along_edges(edge_strength, n_pieces)
            flattened.append(channel_means(picture, pieces)[pieces])
        pictures = np.stack([reference.round().astype(np.uint8) for reference in flat + flattened])
        chances = np.concatenate([np.full(len(kind), 0.5 / len(kind)) for kind in (flat, flattened)])
        return cls(pictures, chances, colours)
