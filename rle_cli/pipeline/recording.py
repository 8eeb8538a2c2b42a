"""From an estimate to the record that is stored."""

import functools
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from rle_cli import __version__
from rle_cli.core import Array, Estimate
from rle_cli.methods.registry import METHODS
from rle_cli.models.base import Model
from rle_cli.pipeline.cutting import Cut
from rle_cli.pipeline.diagnosis import check_completeness, diagnose, stood_still
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.probe import Probe
from rle_cli.results.graph import find_groups, find_pairs
from rle_cli.results.record import Environment, ModelUsed, Record
from rle_cli.settings import Settings

_MATRICES = (
    "relations",
    "relations_stderr",
    "relations_shrinkage",
    "directed",
    "directed_stderr",
    "together",
    "together_stderr",
)
_LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "pandas",
    "pillow",
    "torch",
    "torchvision",
    "timm",
    "transformers",
    "openvino",
)
# These say which work a run takes on and where it puts it, not how a result comes out.
_ABOUT_THE_RUN = {
    "inputs",
    "text",
    "rows",
    "methods",
    "pair_checks",
    "device",
    "shard",
    "scheduler",
    "out",
    "pictures",
    "force",
    "dry_run",
    "json_lines",
}


def make_record(job: Job, model: Model, cut: Cut, probe: Probe, position: int, estimate: Estimate) -> Record:
    """The record for the target at `position` among the job's."""
    traits, output = METHODS[job.method], probe.outputs[position]
    ranges = probe.output_ranges()
    still = (
        stood_still(ranges[position], output, probe.scale)
        if ranges is not None
        else job.method != "random" and not estimate.attributions.any()
    )
    findings = describe(estimate, job.settings, still)
    gap, gap_notes = check_completeness(estimate, output) if traits.gradients else (None, [])
    findings["warnings"] = [*job.input.notes, *cut.notes, *model.notices, *findings["warnings"], *gap_notes]
    findings["warnings"] += probe.reading.notes
    is_text = job.input.modality == "text"
    return Record(
        input=job.input.name,
        input_sha256=job.input.sha256,
        modality=job.input.modality,
        method=job.method,
        seed=job.settings.seed,
        target=probe.targets[position],
        requested_target=job.targets[position],
        top_class=probe.top_class,
        prediction=probe.predictions[position],
        scale=probe.scale,
        output=output,
        parts=cut.parts.names,
        completeness_gap=gap,
        model_calls=probe.calls,
        text=cut.original if is_text else None,
        spans=cut.regions if is_text else None,
        values=cut.values,
        model=ModelUsed(
            name=job.card.name, revision=job.card.revision, scores=probe.scores, preprocessing=job.card.preprocessing
        ),
        settings=job.settings.model_dump(mode="json", exclude=_ABOUT_THE_RUN),
        environment=Environment(
            engine=model.engine, device=model.device, precision=model.precision, versions=_versions(traits.packages)
        ),
        fingerprint=job.fingerprint(job.targets[position]),
        **findings,
    )


def describe(estimate: Estimate, settings: Settings, still: bool) -> dict[str, Any]:
    """The record's fields that follow from the estimate alone."""
    assert settings.method
    relation: Any = None if estimate.relations is None else METHODS[settings.method].relation
    signal, warnings = diagnose(estimate, settings, still)
    pairs = find_pairs(estimate, relation) if signal else []
    # Sampled shuffles know a pair to two or three digits; seven keep sums right and files small.
    digits = 7 if settings.method == "rle" else 17
    return {
        "attributions": estimate.attributions.tolist(),
        "stderr": None if estimate.stderr is None else estimate.stderr.tolist(),
        **{name: _rounded(getattr(estimate, name), digits) for name in _MATRICES},
        "relation": relation,
        "pairs": pairs,
        "groups": find_groups(pairs),
        "baseline": estimate.baseline,
        "exact": estimate.exact,
        "fidelity": estimate.fidelity,
        "agreement": estimate.agreement,
        "signal": signal,
        "warnings": warnings,
    }


def _rounded(matrix: Array | None, digits: int) -> list[list[float]] | None:
    if matrix is None:
        return None
    if digits < 17 and matrix.any():
        matrix = matrix.round(digits - int(np.ceil(np.log10(np.abs(matrix).max()))))
    return matrix.tolist()


@functools.cache
def _versions(packages: tuple[str, ...]) -> dict[str, str]:
    names = [*_LIBRARIES, *(package for package in packages if package != "cv2")]
    return {"rle": __version__, "python": platform.python_version()} | {name: version(name) for name in names}
