"""What labelling tools save beside each picture: LabelMe's JSON, Pascal VOC's XML and YOLO's lines."""

from typing import Any
from xml.etree import ElementTree

import numpy as np

from rle_cli.modalities.image.regions.drawings import Polygons, Shapes

_CIRCLE_CORNERS = 64
_YOLO_OVERSHOOT = 1.05  # tools let a box hang a little over the edge


def from_labelme(content: dict[str, Any]) -> Shapes:
    """Its polygons, rectangles and circles. Points and lines enclose nothing, and are later named as left out."""
    named = [(str(shape["label"]), _labelme_shape(shape)) for shape in content["shapes"]]
    return Shapes.of(named, _size(content.get("imageWidth"), content.get("imageHeight")))


def _labelme_shape(shape: dict[str, Any]) -> Polygons:
    points = np.array(shape["points"], dtype=float)
    kind = shape.get("shape_type") or "polygon"
    if kind == "rectangle":
        return Polygons.box(*points.min(axis=0), *points.max(axis=0))
    if kind == "circle":
        centre, rim = points
        angles = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
        return Polygons.of([centre + np.hypot(*(rim - centre)) * np.column_stack([np.cos(angles), np.sin(angles)])])
    if kind in ("point", "points", "line", "linestrip"):
        return Polygons([])
    if kind == "mask":
        raise ValueError("LabelMe's mask shapes are not read; export them as a label image")
    return Polygons.of([points])


def from_voc(data: bytes) -> Shapes:
    """The box of each <object>. VOC counts pixels from 1, and a box includes its last one."""
    root = ElementTree.fromstring(data)
    if root.tag != "annotation":
        raise ValueError("it is XML, but not Pascal VOC's")
    named = []
    for one in root.findall("object"):
        left, top, right, bottom = (
            float(one.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")
        )
        named.append((one.findtext("name", ""), Polygons.box(left - 1, top - 1, right, bottom)))
    return Shapes.of(named, _size(root.findtext("size/width"), root.findtext("size/height")))


def from_yolo(text: str, class_names: dict[int, str]) -> Shapes:
    """Each line has a class, and then a box's centre and size or an outline's corners, as shares of the sides."""
    named = []
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        category, *cells = line.split()
        values = [float(cell) for cell in cells]
        if len(values) % 2:  # a prediction ends in its confidence
            values.pop()
        if len(values) < 4 or max(values) > _YOLO_OVERSHOOT:
            raise ValueError(f"line {number} is not YOLO's `class x y width height`, in shares from 0 to 1")
        name = class_names.get(int(category), category) if category.isdecimal() else category
        named.append((name, _yolo_shape(values)))
    return Shapes.of(named, None, in_shares=True)


def _yolo_shape(values: list[float]) -> Polygons:
    if len(values) > 4:
        return Polygons.of([values])
    x, y, width, height = values
    return Polygons.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _size(width: Any, height: Any) -> tuple[int, int] | None:
    size = (round(float(width or 0)), round(float(height or 0)))
    return size if min(size) > 0 else None
