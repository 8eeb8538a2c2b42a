"""What a picture's masked areas are filled from.

A model reacts to any one fill in a way of its own, and only what holds across several is the picture's. All are flat
colours of the picture itself: a blur would leave the colour and the outline of what it hides.
"""

import numpy as np

from rle_cli.core import Array, Grid, check_fill
from rle_cli.methods.rle.pictures.superpixels import channel_means, reduced
from rle_cli.methods.rle.pictures.tuning import TUNING

MEAN = 0  # the picture's mean colour, which is also the fill of the checks and of `alone`
MAP_FILLS = (MEAN, 1, 2)  # the others lie halfway from it to the darkest and the lightest of the picture's own colours
REGION_FILLS = (MEAN, 3, 4, 1, 2)  # a dark and a light colour of its own come first


class References:
    """The fills of one picture, numbered as above."""

    def __init__(self, picture: Array) -> None:
        """From an (H, W, 3) picture."""
        small = reduced(picture)
        patches = Grid(side=min(TUNING.colour_grid, *small.shape[:2])).patch_map(small.shape)
        colours = channel_means(small, patches)
        self.own_colours = colours[np.argsort(colours.sum(axis=1), kind="stable")]  # (k, 3) from dark to light

        mean = check_fill(picture)
        darkest, lightest = self.own_colours[[0, -1]]
        dark, light = np.quantile(self.own_colours, TUNING.dark_and_light, axis=0, method="nearest")
        fills = np.round([mean, (mean + darkest) / 2, (mean + lightest) / 2, dark, light]).astype(np.uint8)
        self.pictures = [np.broadcast_to(fill, picture.shape) for fill in fills]  # views, which take no memory
