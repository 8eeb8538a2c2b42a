"""Pictures, cut into a grid of patches."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from typing_extensions import override

from rle_cli import limits
from rle_cli.core import Array, Estimate, Example, Geometry, Grid, Item, Schema, path_name, region_means, sha256
from rle_cli.modalities.base import MODALITIES, Feed, Modality, Scoring, Viewer
from rle_cli.modalities.image.arrays import as_pixels, is_array
from rle_cli.modalities.image.crop import DEFAULT_SHAPE, Crop
from rle_cli.modalities.image.patches import Patches, Regions, reference_picture, superpixels
from rle_cli.notices import Notice
from rle_cli.settings import CuttingOptions, ModelOptions, ReadingOptions, Unit
from rle_cli.textfiles import read_bytes

_SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif",
    ".ppm", ".pgm",
)  # fmt: skip
_FUNCTION_BATCH_SIZE = 16  # small enough for most networks on a CPU


class _PictureFeed(Feed):
    @override
    def prepare(self, content: Image.Image) -> Array:
        return Crop(**self.preprocessing["crop"])(content)

    @override
    def call(self, function: Callable[[Any], Any], batch: Any) -> Any:
        return function(np.array(batch))


class Pictures(Modality[bytes | Image.Image]):
    """A picture is a file's bytes until it is cut, or the image that a Python caller gave."""

    name = "image"
    default_model = "resnet50"
    reference_choices = ("mean", "blur", "black", "white")
    own_options = ("grid", "refine", "crop", "image_size", "mean", "std")
    trial_calls = 6
    cuts_ahead = True
    has_picture = True
    can_be_evaluated = True

    @override
    def claims(self, path: Path, settings: ReadingOptions, named: bool) -> bool:
        return path.suffix.lower() in _SUFFIXES

    @override
    def byte_limit(self, path: Path) -> int:
        return limits.IMAGE_FILE_BYTES

    @override
    def reader(self, settings: ReadingOptions, schema: Schema, background: Any) -> Callable[[Path], list[Item]]:
        return lambda path: [Item(path_name(path), functools.partial(self._read, path))]

    def _read(self, path: Path) -> Example:
        data = read_bytes(path, limits.IMAGE_FILE_BYTES)
        return Example.of(path_name(path), self.name, sha256(data), data)

    @override
    def claims_object(self, given: object, settings: ReadingOptions) -> bool:
        return is_array(given) or isinstance(given, Image.Image)

    @override
    def object_items(self, given: Any, settings: ReadingOptions, schema: Schema, background: Any) -> list[Item]:
        image = Image.fromarray(as_pixels(given)) if is_array(given) else given
        upright = ImageOps.exif_transpose(image)
        checksum = sha256(repr(upright.size).encode() + upright.convert("RGBA").tobytes())
        return [Item("image", lambda: Example.of("image", self.name, checksum, upright, is_path=False))]

    @override
    def cut_field(
        self, content: bytes | Image.Image, model: Viewer, settings: CuttingOptions, many_parts: bool
    ) -> Patches:
        from rle_cli.modalities.image.decoding import as_rgb, decode_image

        notices: list[Notice] = []
        if isinstance(content, bytes):
            image, notices = decode_image(content)
        else:
            image = as_rgb(content, notices)
        picture = model.prepare(image)
        reference = reference_picture(picture, settings.reference or self.reference_choices[0], model.mean_colour)
        patches = Patches(picture, Grid(side=settings.grid), reference)
        patches.notices = tuple(notices)
        return patches

    @override
    def feed(self, settings: ModelOptions, schema: Schema) -> Feed:
        size = list(settings.image_shape or DEFAULT_SHAPE)
        return _PictureFeed(_FUNCTION_BATCH_SIZE, crop={"size": size, "resize": size})

    @override
    def heatmap(self, estimate: Estimate, geometry: Geometry, picture: Array) -> Array:
        assert isinstance(geometry, Grid)
        if estimate.heatmap is not None:
            return estimate.heatmap.astype(np.float32)
        return estimate.attributions[geometry.patch_map(picture.shape)].astype(np.float32)

    @override
    def for_scoring(self, parts: Patches, attributions: Array, heatmap: Array, model: Viewer, unit: Unit) -> Scoring:
        picture = parts.original
        segments = superpixels(picture)
        removed = Regions(picture, segments, reference_picture(picture, "mean", model.mean_colour))
        inserted = Regions(picture, segments, reference_picture(picture, "blur", model.mean_colour))
        return Scoring(region_means(heatmap, segments), removed, inserted)

    @override
    def short_label(self, label: str) -> str:
        return label.partition(", ")[0]  # ImageNet's labels list synonyms


IMAGE = MODALITIES.add(Pictures.name, Pictures())
