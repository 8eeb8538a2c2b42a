"""Label images and masks, as pictures or as numpy files."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from rle_cli import limits
from rle_cli.core import Array
from rle_cli.errors import InputError
from rle_cli.modalities.image.decoding import open_upright
from rle_cli.modalities.image.regions.drawings import NO_REGION, LabelImage, Runs, Shapes, distinct_names
from rle_cli.textfiles import read_bytes

_BINARY_NAME = "mask"
_VOID = 255  # the palette entry of Pascal VOC's unlabelled borders
_WHITE = 0xFFFFFF
# A brush or a resize leaves many blended values, and only along edges. A few thin regions are no such sign.
_FEWEST_BLENDS = 9
_MOST_BLENDED = 0.25  # of the pixels
_JPEG_NOISE = 64  # of 255: how far from black or white a compressed mask's pixel may stray
_MOST_STRAYS = 0.05  # of its pixels


def read_label_image(path: Path, class_names: dict[int, str]) -> LabelImage:
    """Each value or colour is a region, but for 0, black and what is transparent."""
    values, is_colour = _read_values(path)
    found = np.unique(values)
    if len(found) > limits.REGIONS * 4:
        raise InputError(f"has {len(found):,} different values, so it is no label image")
    kept = found[found != 0]
    if is_colour:
        names = [f"#{colour & _WHITE:06x}" for colour in kept.tolist()]
    elif kept.tolist() in ([255], [65535]):
        names = [class_names.get(int(kept[0]), _BINARY_NAME)]
    else:
        names = [class_names.get(value, str(value)) for value in kept.tolist()]
    indices = np.where(found == 0, NO_REGION, np.searchsorted(kept, found)).astype(np.int16)
    return LabelImage(indices[np.searchsorted(found, values)], distinct_names(names))


def read_masks(paths: list[Path]) -> Shapes:
    """One region for each file, under the file's name: all its pixels that are not 0."""
    named = []
    sizes = set()
    for path in paths:
        try:
            values, _ = _read_values(path)
        except InputError as error:
            raise InputError(f"holds {path.name}, which {error}") from error
        named.append((path.stem, Runs.of(values != 0)))
        sizes.add((values.shape[1], values.shape[0]))
    if len(sizes) > 1:
        raise InputError("holds masks of different sizes")
    return Shapes.of(named, sizes.pop())


def _read_values(path: Path) -> tuple[Array, bool]:
    """(h, w) whole numbers with 0 for no region, and whether they are colours."""
    data = read_bytes(path, limits.IMAGE_FILE_BYTES)
    if path.suffix.lower() == ".npy":
        return _whole_numbers(_array(data)), False
    image = open_upright(data)
    if image.format in ("JPEG", "MPO"):
        return _black_or_white(np.asarray(image.convert("L"))), False
    if image.mode == "P":
        return _palette_entries(image), False
    if image.mode == "1":
        image = image.convert("L")
    if len(image.getbands()) == 1:
        return _without_blends(_whole_numbers(np.asarray(image))), False
    return _colours(np.asarray(image.convert("RGBA")))


def _array(data: bytes) -> Array:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, OSError, EOFError, MemoryError) as error:
        raise InputError("is no .npy file of numbers") from error
    array = np.squeeze(array)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(f"should be numbers of shape (height, width), and is {array.dtype} of shape {array.shape}")
    return array


def _whole_numbers(values: Array) -> Array:
    """Booleans and a segmenter's probabilities become a mask of 0 and 255."""
    if values.dtype.kind in "iu":
        return values
    if not np.isfinite(values).all():
        raise InputError("has values that are NaN or infinite")
    if values.dtype.kind == "f" and (values == values.round()).all():
        return values.astype(np.int64)
    if values.min() < 0 or values.max() > 1:
        raise InputError("has fractions beyond 0 to 1, so it is neither a label image nor a mask")
    return np.uint8(255) * (values > 0.5)


def _black_or_white(grey: Array) -> Array:
    """JPEG keeps no value exactly, so only a mask of two tones survives it."""
    is_stray = (grey > _JPEG_NOISE) & (grey < 255 - _JPEG_NOISE)
    if is_stray.mean() > _MOST_STRAYS or 0 < grey.max() < 255 - _JPEG_NOISE:
        raise InputError("is a JPEG that is not black and white; JPEG blurs labels, so save them as PNG")
    return np.uint8(255) * (grey > 127)


def _palette_entries(image: Image.Image) -> Array:
    """(h, w). An editor orders a palette freely, so a black or transparent entry is no region wherever it stands."""
    entries = np.asarray(image)
    swatch = image.crop((0, 0, 256, 1))
    swatch.putdata(range(256))
    colours = np.asarray(swatch.convert("RGBA"))[0]
    used = np.flatnonzero(np.bincount(entries.ravel(), minlength=256))
    is_unpainted = (colours[:, 3] == 0) | ~colours[:, :3].any(axis=1)
    values = np.arange(256, dtype=np.int16)
    if is_unpainted[used].any() and not is_unpainted[0]:
        values = np.where(is_unpainted, 0, values)
        values[0] = 256  # a region like the others, which needs a value that is not 0
    if np.count_nonzero(values[used]) > 1:
        values[_VOID] = 0
    return values[entries]


def _colours(pixels: Array) -> tuple[Array, bool]:
    """From (h, w, 4) RGBA: grey levels if it has no colour, and else each colour as one number."""
    red, green, blue, alpha = np.moveaxis(pixels, 2, 0)
    is_grey = np.array_equal(red, green) and np.array_equal(green, blue)
    if alpha.min() == 255 and is_grey:
        return _without_blends(red), False
    colours = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if alpha.min() == 255:
        if colours.min() > 0:  # drawn on white paper
            colours[colours == _WHITE] = 0
        return _without_blends(colours, is_colour=True), True
    # On a transparent layer every stroke counts, a black one too. A marker's ink is often half transparent.
    is_painted = alpha > alpha.max() // 2
    colours = _without_blends(np.where(is_painted, colours | 1 << 24, 0), is_colour=True)
    n_colours = len(np.unique(colours[is_painted]))
    if n_colours == 1 or n_colours > limits.REGIONS:  # one ink, or an object that was cut out of its photo
        return np.uint8(255) * is_painted, False
    return colours, True


def _without_blends(values: Array, is_colour: bool = False) -> Array:
    """(h, w) with each value that only soft edges have replaced by the nearest value that fills some area."""
    found = np.unique(values)
    if len(found) <= _FEWEST_BLENDS:
        return values
    inner = values[1:-1, 1:-1]
    is_flat = (inner == values[:-2, 1:-1]) & (inner == values[2:, 1:-1])
    is_flat &= (inner == values[1:-1, :-2]) & (inner == values[1:-1, 2:])
    solid = np.unique(inner[is_flat])
    is_blend = ~np.isin(values, solid)
    n_blends = len(found) - len(solid)
    if n_blends < max(_FEWEST_BLENDS, len(solid)) or is_blend.mean() > _MOST_BLENDED or len(solid) < 2:
        return values
    blends, which = np.unique(values[is_blend], return_inverse=True)
    _, nearest = KDTree(_channels(solid, is_colour)).query(_channels(blends, is_colour))
    cleaned = values.copy()
    cleaned[is_blend] = solid[nearest][which]
    return cleaned


def _channels(values: Array, is_colour: bool) -> Array:
    """(k, 4) the bytes of (k,) colours, or (k, 1) grey levels."""
    if is_colour:
        return values[:, None] >> np.array([24, 16, 8, 0]) & 255
    return values[:, None]
