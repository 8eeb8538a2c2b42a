"""A picture cut into superpixels: small pieces that follow its edges. Shapes use c for their number."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, sobel
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from skimage.segmentation import watershed

from rle_cli.core import Array, region_means
from rle_cli.methods.rle.pictures.tuning import TUNING


@dataclass(frozen=True)
class Superpixels:
    """The cut, and what is known of each piece."""

    labels: Array  # (H, W) each pixel's superpixel
    areas: Array  # (c,) shares of the picture
    centres: Array  # (c, 2) from 0 to 1
    colours: Array  # (c, 3) CIELAB
    edge_strength: Array  # (H, W)

    @classmethod
    def of(cls, picture: Array, labels: Array | None = None) -> "Superpixels":
        """Cut an (H, W, 3) picture, unless `labels` gives a stored cut."""
        lab = rgb2lab(picture)
        edge_strength = _edge_strength(lab)
        if labels is None:
            labels = _snap_to_colours(cut_along_edges(edge_strength, TUNING.n_superpixels), lab)
        positions = np.indices(labels.shape).transpose(1, 2, 0) / labels.shape
        return cls(
            labels,
            areas=np.bincount(labels.ravel()) / labels.size,
            centres=channel_means(positions, labels),
            colours=channel_means(lab, labels),
            edge_strength=edge_strength,
        )

    def similarity(self, length_scale: float) -> Array:
        """(c, c) exp(−d^1.5), where d is the distance in position and colour, each over its scale."""
        features = np.hstack([self.centres / length_scale, self.colours / TUNING.colour_scale])
        return np.exp(-(cdist(features, features) ** 1.5))


def cut_along_edges(edge_strength: Array, n_pieces: int) -> Array:
    """(H, W) labels of about so many pieces, by a compact watershed of the (H, W) edge strength."""
    # Compactness is a cost per pixel of distance, so it falls as pieces grow.
    piece_side = np.sqrt(edge_strength.size / n_pieces)
    compactness = TUNING.compactness * TUNING.compactness_side / piece_side
    return (watershed(edge_strength, n_pieces, compactness=compactness) - 1).astype(np.int16)


def channel_means(planes: Array, labels: Array) -> Array:
    """(H, W, channels) -> (pieces, channels): the mean over each piece of the (H, W) labels."""
    return np.column_stack([region_means(planes[..., channel], labels) for channel in range(planes.shape[-1])])


def _edge_strength(lab: Array) -> Array:
    """(H, W) the length of the Sobel gradient, over the three blurred planes of an (H, W, 3) picture."""
    blur = max(lab.shape) / TUNING.edge_blur_divisor
    planes = gaussian_filter(lab.transpose(2, 0, 1), blur, axes=(1, 2))
    strength = np.sqrt(sum(sobel(plane, axis) ** 2 for plane in planes for axis in (0, 1)))
    return strength / (np.quantile(strength, TUNING.strong_edge_quantile) + 1)


def _snap_to_colours(labels: Array, lab: Array) -> Array:
    """A watershed misses a sharp edge by a few pixels. Those go to the superpixel next door that has their colour."""
    lab = lab.astype(np.float32)
    for _ in range(TUNING.snapping_steps):
        colours = channel_means(lab, labels).astype(np.float32)
        padded = np.pad(labels, 1, "edge")
        # Each pixel's own label, then those above, below, left and right of it.
        choices = np.stack([labels, padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
        at_border = (choices != labels).any(axis=0)
        choices = choices[:, at_border]
        distances = np.linalg.norm(colours[choices] - lab[at_border], axis=-1)
        distances[0] -= TUNING.snapping_margin
        labels[at_border] = np.take_along_axis(choices, distances.argmin(axis=0)[None], axis=0)[0]
        labels = _renumbered(labels)
    return labels


def _renumbered(labels: Array) -> Array:
    """The same pieces, without the numbers of those that have run empty."""
    is_used = np.bincount(labels.ravel()) > 0
    return (np.cumsum(is_used) - 1).astype(np.int16)[labels]
