"""rle beside its peers on photos: faithfulness, confirmed pairs, and the agreement of two seeds.

python -m benchmarks.photos PHOTOS DIR [--model resnet50] [--runs rle shap-bpt-300 ...] [--count N] [--second-seeds N]
A run is a method, and perhaps a budget. All work is kept in DIR, so the command can be stopped and given again.
The measures are those of `rle evaluate`, but the curves are scored at every third step, for a third of the calls.
"""

import argparse
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

import rle_cli
from benchmarks.reporting import with_error
from rle_cli.core import Array, Canvas, Game, NamedRegions, layouts_of
from rle_cli.evaluation.confirmation import remeasure_regions
from rle_cli.methods.rle.pictures import steps
from rle_cli.modalities.image import IMAGE
from rle_cli.modalities.image.patches import Patches
from rle_cli.models.base import Model
from rle_cli.models.loading import load_model
from rle_cli.results import estimated
from rle_cli.results.files import read_explanation, read_result
from rle_cli.results.result import Result
from rle_cli.runtime.probe import Probe
from rle_cli.settings import Settings
from rle_cli.stats import correlation, upper_triangle
from rle_cli.targets.base import TargetRequest

RUNS = ("rle", "shap-bpt-300", "lime-300", "gradcam", "random", "rle-100", "shap-bpt-100")
STEP = 3
Measures = dict[str, float | list]


def explain_missing(photos: list[Path], folder: Path, run: str, model: str, threads: int | None) -> dict[str, Path]:
    """Each photo's result folder, by the photo's name."""

    def stored() -> dict[str, Path]:
        folders = [path.parent for path in folder.glob("*/explanation.json")]
        return {Path(read_explanation(one).input.name).name: one for one in folders}

    method, budget = re.fullmatch(r"(.*?)(?:-(\d+))?", run).groups()
    done = stored()
    missing = [photo for photo in photos if photo.name not in done]
    if missing:
        options = {"method": method, "permutations": budget, "precision": "float32", "threads": threads}
        rle_cli.Explainer(model, out=folder, pictures=False, **options).explain(missing)
    return stored()


class Measurer:
    def __init__(self, model: Model, settings: Settings, result: Result) -> None:
        self.model = model
        self.settings = settings
        self.result = result
        self.explanation = result.explanation
        self.patches = Patches(result.picture, self.explanation.input.geometry, result.picture)

    def probe(self, parts: Patches, scale: str) -> Probe:
        return Probe(TargetRequest(self.model, self.settings, [self.explanation.target.index], scale), parts)

    def canvas(self) -> Canvas:
        return self.probe(self.patches, "log-odds").canvas()

    def curves(self) -> Measures:
        scoring = IMAGE.for_scoring(self.patches, np.empty(0), self.result.heatmap, self.model, "auto")
        n = len(scoring.values)
        counts = np.unique(np.append(np.arange(0, n, STEP), n))
        top = np.argsort(np.argsort(-scoring.values, kind="stable")) < counts[:, None]

        def area(parts: Patches, present: Array) -> float:
            probe = self.probe(parts, "probability")
            shares = probe.score_layouts(layouts_of(present))[:, 0] / probe.untouched_scores[0]
            return float(np.trapezoid(shares.clip(0, 1), counts) / n)

        calls = self.explanation.provenance.model_calls
        return {"irof": 1 - area(scoring.removed, ~top), "insertion": area(scoring.inserted, top), "calls": calls}

    def confirmed(self) -> Measures:
        shown = self.explanation.shown_interactions
        pairs = [(pair.kind, pair.members) for pair in shown]
        values = remeasure_regions(self.canvas(), self.result.region_map, pairs, self.model.mean_colour, seed=0)
        holds = [bool(pair.value * value > 0) for pair, value in zip(shown, values, strict=True)]
        by_kind = {
            kind: [held for pair, held in zip(shown, holds, strict=True) if pair.kind == kind]
            for kind in ("together", "adjacent")
        }
        return by_kind | {"checks": [check.found for check in self.explanation.checks]}

    def second_seed(self) -> Measures:
        """The same regions, given as a user would give them, under another seed."""
        regions = self.explanation.regions
        given = NamedRegions(self.result.region_map.astype(np.int16), [region.name for region in regions.items])
        provenance = self.explanation.provenance
        canvas = replace(self.canvas(), given_regions=given)
        game = Game(
            None, canvas.grid, provenance.settings["permutations"], provenance.seed + 1, canvas=canvas, refine=1
        )
        first = np.array(regions.relations)
        second = np.array(estimated.regions(steps.explain(game)[0], None).relations)
        cells = np.triu_indices(len(first))
        return {
            "seeds": correlation(first[cells], second[cells]),
            "seeds, pairs alone": correlation(upper_triangle(first), upper_triangle(second)),
        }


def measure(folder: Path, model: Model, settings: Settings, second_seed: bool) -> Measures:
    path = folder.parent / "measures" / f"{folder.name}.json"
    measures = json.loads(path.read_text()) if path.exists() else {}
    measurer = Measurer(model, settings, read_result(folder))
    has_regions = measurer.explanation.regions is not None
    if "irof" not in measures:
        measures |= measurer.curves()
    if has_regions and "together" not in measures:
        measures |= measurer.confirmed()
    if has_regions and second_seed and "seeds" not in measures:
        measures |= measurer.second_seed()
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(measures))
    return measures


def print_run(run: str, measures: list[Measures], first_run: str, first: list[Measures]) -> None:
    def column(rows: list[Measures], key: str) -> Array:
        return np.array([row[key] for row in rows if row.get(key) is not None])

    print(f"{run}: n = {len(measures)}, {column(measures, 'calls').mean():.0f} calls")
    for key in ("irof", "insertion"):
        lead = with_error(column(first, key) - column(measures, key))
        print(f"  {key} {with_error(column(measures, key))}; {first_run} leads it by {lead}")
    if not any("together" in row for row in measures):
        return
    for kind in ("together", "adjacent"):
        by_photo = [row.get(kind, []) for row in measures]
        held = sum(map(sum, by_photo))
        print(f"  {kind}: on {sum(map(bool, by_photo))} photos, {held} of {sum(map(len, by_photo))} confirmed")
    print(f"  removals and kept sets found: {np.sum([row['checks'] for row in measures if row.get('checks')], axis=0)}")
    for key in ("seeds", "seeds, pairs alone"):
        print(f"  {key}: r = {with_error(column(measures, key))}, n = {len(column(measures, key))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="resnet50")
    parser.add_argument("--runs", nargs="+", default=RUNS, help="the others are set against the first")
    parser.add_argument("--count", type=int, help="only so many photos, evenly spread over the folder")
    parser.add_argument("--second-seeds", type=int, default=0, help="for so many of the photos")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    photos = sorted(arguments.photos.iterdir())
    if arguments.count:
        photos = [photos[index * len(photos) // arguments.count] for index in range(arguments.count)]
    settings = Settings(model=arguments.model, precision="float32", threads=arguments.threads)
    model = load_model(settings, IMAGE)
    first: list[Measures] = []
    for run in arguments.runs:
        folders = explain_missing(photos, arguments.folder / run, run, arguments.model, arguments.threads)
        measures = [
            measure(folders[photo.name], model, settings, number < arguments.second_seeds)
            for number, photo in enumerate(photos)
        ]
        first = first or measures
        print_run(run, measures, arguments.runs[0], first)


if __name__ == "__main__":
    main()
