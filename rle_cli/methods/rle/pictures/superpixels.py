"""A picture cut into superpixels: small pieces that follow its edges. Shapes use c for their number."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, sobel
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from skimage.measure import label
from skimage.segmentation import watershed

from rle_cli.core import Array, check_fill, region_means
from rle_cli.methods.rle.pictures.tuning import TUNING


class Outlines:
    """A picture's edges, along which it can be cut. They are found on a copy of at most `TUNING.working_pixels`."""

    def __init__(self, picture: Array) -> None:
        """From an (H, W, 3) picture."""
        self._shape = picture.shape[:2]
        self._lab = rgb2lab(reduced(picture))
        self._strength = _edge_strength(self._lab)

    @cached_property
    def strength(self) -> Array:
        """(H, W) about 1 on a strong edge."""
        return resized(self._strength.astype(np.float32), self._shape)

    def cut(self, n_pieces: int, snap: bool = False) -> Array:
        """(H, W) labels of about so many pieces, by a compact watershed. `snap` makes their borders exact."""
        # Compactness is a cost per pixel of distance, so it falls as pieces grow.
        piece_side = np.sqrt(self._strength.size / n_pieces)
        compactness = TUNING.compactness * TUNING.compactness_side / piece_side
        labels = (watershed(self._strength, n_pieces, compactness=compactness) - 1).clip(0).astype(np.int16)
        if snap:
            labels = _in_one_piece(_snap_to_colours(labels, self._lab))
        return resized(labels, self._shape)


@dataclass(frozen=True)
class Superpixels:
    """The cut, and what is known of each piece."""

    labels: Array  # (H, W) each pixel's superpixel
    areas: Array  # (c,) shares of the picture
    centres: Array  # (c, 2) down and across from the picture's centre, in units of the root of its area
    colours: Array  # (c, 3) CIELAB
    edge_strengths: Array  # (c,)
    contrasts: Array  # (c,) the root mean square distance of its pixels from the picture's mean colour, in RGB

    @classmethod
    def of(cls, picture: Array, outlines: Outlines, labels: Array) -> "Superpixels":
        """Describe the (H, W) labels' pieces of an (H, W, 3) picture."""
        height, width = labels.shape
        down = np.broadcast_to(np.arange(height)[:, None] - (height - 1) / 2, labels.shape)
        across = np.broadcast_to(np.arange(width) - (width - 1) / 2, labels.shape)
        centres = np.column_stack([region_means(down, labels), region_means(across, labels)])
        departures = (picture[..., channel] - np.float32(level) for channel, level in enumerate(check_fill(picture)))
        return cls(
            labels,
            areas=np.bincount(labels.ravel()) / labels.size,
            centres=centres / np.sqrt(labels.size),
            colours=rgb2lab(channel_means(picture, labels) / 255),
            edge_strengths=region_means(outlines.strength, labels),
            contrasts=np.sqrt(sum(region_means(plane**2, labels) for plane in departures)),
        )

    def __len__(self) -> int:
        return len(self.areas)

    def similarity(self, length_scale: float) -> Array:
        """(c, c) exp(−d^1.5), where d is the distance in position and colour, each over its scale."""
        features = np.hstack([self.centres / length_scale, self.colours / TUNING.colour_scale])
        distances = cdist(features, features)
        return np.exp(-distances * np.sqrt(distances))

    @cached_property
    def neighbours(self) -> Array:
        """(c, c) which share a border."""
        return touching(self.labels)

    def overlaps(self, other_labels: Array) -> Array:
        """(k, c) the share of the picture that lies both in each of the k pieces of another (H, W) cut, and in each."""
        n_others = int(other_labels.max()) + 1
        both = other_labels.astype(np.int32) * len(self) + self.labels
        return np.bincount(both.ravel(), minlength=n_others * len(self)).reshape(n_others, -1) / both.size


def intersected(labels: Array, regions: Array) -> Array:
    """(H, W) the pieces of one (H, W) cut, each cut again where it crosses a border of the (H, W) regions."""
    return renumbered(regions.astype(np.int32) * (int(labels.max()) + 1) + labels)


def touching(labels: Array) -> Array:
    """(k, k) which of the k pieces of an (H, W) cut share a border."""
    n_pieces = labels.max() + 1
    borders = np.zeros((n_pieces, n_pieces), dtype=bool)
    for first, second in ((labels[:-1], labels[1:]), (labels[:, :-1], labels[:, 1:])):
        differ = first != second
        borders[first[differ], second[differ]] = True
    return borders | borders.T


def channel_means(planes: Array, labels: Array) -> Array:
    """(H, W, channels) -> (pieces, channels): the mean over each piece of the (H, W) labels."""
    return np.column_stack([region_means(planes[..., channel], labels) for channel in range(planes.shape[-1])])


def working_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width at which the geometry of a picture of this shape is worked out."""
    scale = min(np.sqrt(TUNING.working_pixels / (shape[0] * shape[1])), 1)
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def reduced(picture: Array) -> Array:
    """An (H, W, 3) picture at its working shape."""
    height, width = working_shape(picture.shape)
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BOX))


def resized(plane: Array, shape: tuple[int, ...]) -> Array:
    """An (h, w) array at another height and width, by its nearest values."""
    rows = (2 * np.arange(shape[0]) + 1) * plane.shape[0] // (2 * shape[0])
    columns = (2 * np.arange(shape[1]) + 1) * plane.shape[1] // (2 * shape[1])
    return plane[rows][:, columns]


def _edge_strength(lab: Array) -> Array:
    """(H, W) the length of the Sobel gradient, over the three blurred planes of an (H, W, 3) picture."""
    blur = np.sqrt(lab[..., 0].size) / TUNING.edge_blur_divisor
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
        labels = renumbered(labels)
    return labels


def _in_one_piece(labels: Array) -> Array:
    """Each of the (H, W) labels keeps its largest connected piece. Stray pixels go to their surroundings."""
    pieces = label(labels + 1, connectivity=1)
    sizes = np.bincount(pieces.ravel())[pieces]
    largest = np.zeros(labels.max() + 1, dtype=int)
    np.maximum.at(largest, labels.ravel(), sizes.ravel())
    seeds = np.where(sizes == largest[labels], labels + 1, 0)
    return (watershed(np.zeros(labels.shape), seeds) - 1).astype(np.int16)


def renumbered(labels: Array) -> Array:
    """The same pieces, without the numbers of those that are empty."""
    is_used = np.bincount(labels.ravel()) > 0
    return (np.cumsum(is_used) - 1).astype(np.int16)[labels]
