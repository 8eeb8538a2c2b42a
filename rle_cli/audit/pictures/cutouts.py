"""A mark's cut-outs as files, for the reader and for a later --retest."""

import io
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from rle_cli.audit.cues import Donor
from rle_cli.audit.pictures.picture import Patch
from rle_cli.core import Array
from rle_cli.results.findings import CutOut

# Copies of one stamp match above this, even translucent ones. Pieces of different photos seldom reach it.
_ALIKE = 0.45
_SMALLEST_SIDE = 6  # pixels; less has no look


def png(pixels: Array) -> bytes:
    """The file of (H, W, 3) or (H, W, 4) pixels."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def stored_cutouts(donors: Sequence[Donor], stem: str) -> tuple[list[CutOut], dict[str, bytes]]:
    """Their records, and their files by name."""
    cutouts = []
    files: dict[str, bytes] = {}
    for position, donor in enumerate(donors, 1):
        picture = f"{stem}-cutout-{position}.png"
        control = f"{stem}-control-{position}.png"
        cutouts.append(CutOut(input=donor.source, box=donor.value.box, picture=picture, control=control))
        files |= {picture: png(donor.value.pixels), control: png(donor.control.pixels)}
    return cutouts, files


def read_cutouts(cutouts: Sequence[CutOut], folder: Path) -> list[Donor]:
    """Raises OSError if a file is missing or damaged."""

    def patch(name: str, cutout: CutOut) -> Patch:
        with Image.open(folder / Path(name).name, formats=["PNG"]) as image:
            return Patch(np.asarray(image.convert("RGBA")), cutout.box)

    return [Donor(patch(one.picture, one), one.control and patch(one.control, one), one.input) for one in cutouts]


def look_alike(donors: Sequence[Donor]) -> bool | None:
    """Whether half of the pairs of cut-outs match, by the best normalised cross-correlation of their fine detail."""
    from scipy.ndimage import gaussian_filter
    from skimage.feature import match_template

    greys = [donor.value.pixels[..., :3].mean(axis=2) for donor in donors]
    details = [grey - gaussian_filter(grey, 2) for grey in greys if min(grey.shape) >= _SMALLEST_SIDE]
    matches = []
    for first, second in itertools.combinations(details, 2):
        # The middle of one, so that it fits inside the other at several places.
        height, width = np.minimum(first.shape, second.shape) * 3 // 4
        top, left = (np.array(first.shape) - (height, width)) // 2
        template = first[top : top + height, left : left + width]
        matches.append(match_template(second, template, pad_input=True).max())
    return bool(np.median(matches) > _ALIKE) if matches else None
