"""Do the arrangements of stored results hold on other plain grounds?

python -m benchmarks.grounds DIR [--model resnet50]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rle_cli.evaluation.confirmation import remeasure_regions
from rle_cli.modalities.image import IMAGE
from rle_cli.modalities.image.patches import Patches
from rle_cli.models.base import Model
from rle_cli.models.loading import load_model
from rle_cli.results.files import read_result
from rle_cli.results.result import Result
from rle_cli.runtime.probe import Probe
from rle_cli.settings import Settings
from rle_cli.targets.base import TargetRequest


def shares_kept(
    result: Result, model: Model, settings: Settings, rng: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """For each ground and each arrangement: its value there, over the value that was shown."""
    explanation, shown = (
        result.explanation,
        [pair for pair in result.explanation.shown_interactions if pair.kind == "adjacent"],
    )
    parts = Patches(result.picture, explanation.input.geometry, result.picture)
    canvas = Probe(
        TargetRequest(model, settings, [explanation.target.index], explanation.prediction.scale), parts
    ).canvas()
    grounds = {f"grey {level}": (level,) * 3 for level in (70, 140, 200)}
    grounds |= {"a random colour": rng.integers(256, size=3), "the mean colour": model.mean_colour}
    for name, colour in grounds.items():
        values = remeasure_regions(
            canvas,
            result.region_map,
            [(pair.kind, pair.members) for pair in shown],
            colour,
            explanation.provenance.seed,
        )
        yield from ((name, value / pair.value) for pair, value in zip(shown, values, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="resnet50")
    arguments = parser.parse_args()
    settings = Settings(model=arguments.model)
    model, rng, by_ground = load_model(settings, IMAGE), np.random.default_rng(0), defaultdict(list)
    for path in sorted(arguments.folder.glob("*/regions.npy")):
        for name, share in shares_kept(read_result(path.parent), model, settings, rng):
            by_ground[name].append(share)
    for name, shares in by_ground.items():
        confirmed = sum(share > 0 for share in shares)
        print(
            f"{name}: {confirmed} of {len(shares)} keep their sign, at a median {np.median(shares):.0%} of their size"
        )


if __name__ == "__main__":
    main()
