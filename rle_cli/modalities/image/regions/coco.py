"""A COCO file: outlines, run-length masks or boxes, for many pictures."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from rle_cli.modalities.image.regions.drawings import Polygons, Runs, Shape, Shapes, has_same_shape

Json = dict[str, Any]


def is_coco(content: Any) -> bool:
    """Whether parsed JSON has COCO's two lists."""
    return isinstance(content, dict) and all(isinstance(content.get(key), list) for key in ("images", "annotations"))


class CocoFile:
    """Only the annotations of the pictures that are asked for are decoded."""

    def __init__(self, content: Json) -> None:
        self.images: list[Json] = content["images"]
        self.file_names = [str(image.get("file_name") or image["coco_url"]) for image in self.images]
        # Some tools write an id as a number in one list and as a string in another.
        self._categories = {
            str(one["id"]): str(one.get("name") or one["id"]) for one in content.get("categories") or []
        }
        self._annotations: dict[str, list[Json]] = defaultdict(list)
        for annotation in content["annotations"]:
            self._annotations[str(annotation["image_id"])].append(annotation)

    def drawing(self, position: int) -> Shapes:
        """The regions of the picture at that position in `file_names`."""
        image = self.images[position]
        annotations = self._annotations[str(image["id"])]
        shapes = [_shape(annotation) for annotation in annotations]
        size = None
        if image.get("width") and image.get("height"):
            size = (int(image["width"]), int(image["height"]))
        size = size or next((_size_of(shape) for shape in shapes if isinstance(shape, Runs)), None)
        names = [self._name(annotation) for annotation in annotations]
        return Shapes.of([(name, _scaled(shape, size)) for name, shape in zip(names, shapes, strict=True)], size)

    def _name(self, annotation: Json) -> str:
        category = str(annotation.get("category_id", "object"))
        return self._categories.get(category, category)


def _shape(annotation: Json) -> Shape:
    """Its mask if it has one, or else its box."""
    segmentation = annotation.get("segmentation")
    if segmentation and isinstance(segmentation, dict):
        return _runs(segmentation)
    if segmentation and not isinstance(segmentation[0], list):  # one outline, without the list around it
        segmentation = [segmentation]
    rings = [ring for ring in segmentation or [] if np.size(ring) >= 6]  # fewer than three corners enclose nothing
    if rings:
        return Polygons.of(rings)
    left, top, width, height = map(float, annotation["bbox"])
    return Polygons.box(left, top, left + width, top + height)


def _runs(segmentation: Json) -> Runs:
    height, width = map(int, segmentation["size"])
    counts = segmentation["counts"]
    lengths = np.array(_decompressed(counts) if isinstance(counts, str) else counts, dtype=np.int64)
    if min(height, width) < 1 or lengths.min() < 0 or lengths.sum() != height * width:
        raise ValueError(f"a mask's run lengths do not add up to its size of {width}×{height}")
    return Runs(lengths, height)


def _decompressed(text: str) -> list[int]:
    """The format of the COCO API's rleToString.

    A character less 48 holds five bits of a signed number, the lowest first, and a sixth that says whether more follow.
    From the fourth number on, each is the difference from the length two before it.
    """
    lengths: list[int] = []
    number = 0
    shift = 0
    for character in text:
        bits = ord(character) - 48
        number |= (bits & 0x1F) << shift
        shift += 5
        if bits & 0x20:
            continue
        if bits & 0x10:
            number -= 1 << shift
        if len(lengths) > 2:
            number += lengths[-2]
        lengths.append(number)
        number = 0
        shift = 0
    return lengths


def _size_of(runs: Runs) -> tuple[int, int]:
    return int(runs.lengths.sum()) // runs.height, runs.height


def _scaled(shape: Shape, size: tuple[int, int] | None) -> Shape:
    """A run-length mask has a size of its own, which may not be the picture's."""
    if size is None or not isinstance(shape, Runs):
        return shape
    width, height = _size_of(shape)
    if not has_same_shape((width, height), size):
        raise ValueError(f"a mask of {width}×{height} is listed for a picture of {size[0]}×{size[1]}")
    return replace(shape, scale=(width / size[0], height / size[1]))
