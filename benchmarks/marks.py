"""Synthetic models over real photos: are planted pairs of marks found, and are models without pairs left alone?

python -m benchmarks.marks PHOTOS [--trials 40]
The tests use these models too. Each trial has another photo, other places for the marks and another seed.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter, maximum_filter, uniform_filter

import rle_cli
from rle_cli.core import Array

SIDE = 112
MAGENTA, CYAN = (255, 0, 255), (0, 255, 255)
Function = Callable[[Array], Array]
# Each planted model's kind of pair, its sign, and what the summary should say of it.
PLANTED = {
    "both": ("together", 1, "only together"),
    "either": ("together", -1, "will do"),
    "beside": ("adjacent", 1, "as they lie"),
    "touching": ("adjacent", 1, "as they lie"),
}
NULLS = ("pixels", "edges", "windows-5", "windows-9")


def read_photo(path: Path) -> Array:
    return np.array(ImageOps.fit(Image.open(path).convert("RGB"), (SIDE, SIDE)))


def with_marks(photo: Array, beside: bool, rng: np.random.Generator) -> Array:
    """Two squares of a tenth to a seventh of the side: touching, or over 0.4 of the side apart."""
    size, marked = rng.integers(SIDE // 10, SIDE // 7 + 1), photo.copy()
    while True:
        corners = rng.integers(SIDE - size, size=(2, 2))
        if beside:
            corners[1] = corners[0] + rng.permutation([0, size])
        if corners.max() <= SIDE - size and (beside or np.hypot(*(corners[0] - corners[1])) > 0.4 * SIDE):
            break
    for (top, left), colour in zip(corners, (MAGENTA, CYAN), strict=True):
        marked[top : top + size, left : left + size] = colour
    return marked


def _mark(pictures: Array, colour: tuple[int, int, int]) -> Array:
    red, green, blue = (pictures[..., channel] == level for channel, level in enumerate(colour))
    return red & green & blue


def planted(kind: str, marked: Array) -> Function:
    """The marks' rule, worth 6 logits, on top of a smooth function of the photo that has pairs of its own."""
    area, rng = _mark(marked, MAGENTA).sum(), np.random.default_rng(0)
    weights = rng.normal(size=(8 * 8 * 3, 6)) / 14

    def model(pictures: Array) -> Array:
        marks = np.stack([_mark(pictures, colour) for colour in (MAGENTA, CYAN)])
        counts = marks.sum(axis=(2, 3))
        seen = np.minimum(2 * counts / area, 1)
        rule = seen.max(axis=0) if kind == "either" else seen.prod(axis=0)
        if kind == "beside":
            centres = np.stack([marks.sum(axis=axis) @ np.arange(SIDE) for axis in (2, 3)]) / np.maximum(counts, 1)
            rule *= np.hypot(*(centres[:, 0] - centres[:, 1])) < 1.5 * np.sqrt(area)
        if kind == "touching":
            rule = (maximum_filter(marks[0], (1, 3, 3)) & marks[1]).sum(axis=(1, 2)) > np.sqrt(area) / 2
        coarse = pictures[:, 7::14, 7::14].reshape(len(pictures), -1) / 128 - 1
        return np.column_stack([np.zeros(len(pictures)), 6 * rule - 3 + 0.3 * np.tanh(coarse @ weights).sum(axis=1)])

    return model


def local_evidence(kind: str, rng: np.random.Generator) -> Function:
    """A sum over every place of a non-linear function of one pixel, of an edge, or of a small window."""
    colour = rng.normal(size=3).astype(np.float32) / 64

    def model(pictures: Array) -> Array:
        plane = (pictures - np.float32(128)) @ colour
        if kind == "edges":
            plane = np.abs(np.diff(plane, axis=1))[:, :, 1:] + np.abs(np.diff(plane, axis=2))[:, 1:]
        elif kind != "pixels":
            width = int(kind.partition("-")[2])
            plane = plane - uniform_filter(plane, (1, width, width))
        return np.column_stack([np.zeros(len(pictures)), 10 * np.maximum(np.tanh(plane), 0).mean(axis=(1, 2))])

    return model


def explain(picture: Array, model: Function, seed: int, **options: object) -> rle_cli.Result:
    return rle_cli.explain(
        picture, model, **{"image_size": SIDE, "scores": "logits", "target": 1, "seed": seed} | options
    )


def finds_the_pair(kind: str, photo: Array, seed: int) -> tuple[bool, bool]:
    """Whether the marks' regions are shown with the right kind and sign, and whether the summary words it so."""
    wanted, sign, words = PLANTED[kind]
    marked = with_marks(photo, wanted == "adjacent", np.random.default_rng([seed, 1]))
    found = explain(marked, planted(kind, marked), seed)
    members = sorted(np.bincount(found.region_map[_mark(marked, colour)]).argmax() for colour in (MAGENTA, CYAN))
    shown = {one.kind: one.value for one in found.interactions if (one.of, one.members) == ("regions", members)}
    is_right = sign * shown.get(wanted, 0) > 0 and (wanted == "adjacent" or "adjacent" not in shown)
    return is_right, is_right and words in found.summary


def shows_a_pair(kind: str, photo: Array, seed: int) -> bool:
    return bool(explain(photo, local_evidence(kind, np.random.default_rng([seed, 2])), seed).interactions)


def defect_region(seed: int, shape: tuple[int, int] = (400, 800)) -> float | None:
    """The area of the regions that hold a red fleck of 0.02% on a brushed panel; None if the rest holds any of it."""
    rng = np.random.default_rng([seed, 3])
    grain = 150 + 120 * gaussian_filter(rng.normal(size=shape), (1, 12)) + np.linspace(-25, 25, shape[1])
    panel = np.stack([grain, grain, grain + 6], axis=2).astype(np.uint8)
    rows, columns = np.indices(shape)
    centre = rng.uniform(0.05, 0.95, size=2) * shape
    is_fleck = np.hypot(rows - centre[0], columns - centre[1]) < np.sqrt(0.0002 * rows.size / np.pi)
    panel[is_fleck] = (190, 50, 30)

    def reddest(pictures: Array) -> Array:
        return (pictures[..., 0].astype(np.int16) - pictures[..., 2]).max(axis=(1, 2)) / 12 - 3

    found = rle_cli.explain(panel, reddest, image_size="native", scores="raw", seed=seed)
    holding = [found.regions[region] for region in np.unique(found.region_map[is_fleck])]
    if any(region.name == "rest" for region in holding):
        return None
    return sum(region.area for region in holding)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--only", nargs="*", default=[*PLANTED, *NULLS, "defect"])
    arguments = parser.parse_args()
    paths = sorted(arguments.photos.iterdir())
    trials = [(read_photo(paths[seed % len(paths)]), seed) for seed in range(arguments.trials)]
    for kind in arguments.only:
        if kind in PLANTED:
            found, worded = np.sum([finds_the_pair(kind, *trial) for trial in trials], axis=0)
            print(f"{kind}: found in {found} of {len(trials)}, and worded so in {worded}", flush=True)
        elif kind == "defect":
            areas = np.array([defect_region(seed) or 1 for _, seed in trials])
            print(f"defect: within 1% in {(areas < 0.01).sum()} of {len(trials)}; median {np.median(areas):.2%}")
        else:
            print(
                f"{kind}: a pair in {sum(shows_a_pair(kind, *trial) for trial in trials)} of {len(trials)}", flush=True
            )


if __name__ == "__main__":
    main()
