"""From an estimate to the record that is stored."""

import contextlib
import functools
import platform
from importlib.metadata import PackageNotFoundError, version
from string import ascii_uppercase
from typing import Any

import numpy as np

from rle_cli import __version__
from rle_cli.core import Check, Estimate, Parts, RegionEffects
from rle_cli.methods.registry import Method
from rle_cli.models.base import Model
from rle_cli.notices import Notice
from rle_cli.results.graph import find_groups, find_interactions, find_pairs
from rle_cli.results.record import AnswerSentence, CheckedEdit, Environment, ModelUsed, Record, Region, Target
from rle_cli.results.summary import summary_text
from rle_cli.run.diagnosis import check_completeness, diagnose, stood_still
from rle_cli.run.jobs import Job
from rle_cli.run.probe import Probe

_LIBRARIES = "numpy scipy scikit-learn pandas pillow torch torchvision timm transformers openvino"


def make_record(
    job: Job, model: Model, probe: Probe, position: int, estimate: Estimate, more: dict[str, Any]
) -> Record:
    """The record for the target at `position` among the job's. `more` has what only its model knows."""
    method, parts, objective = job.method, probe.parts, probe.objective
    output, ranges = probe.outputs[position], probe.output_ranges()
    if ranges is None:
        still = method.reads_model and not estimate.attributions.any()
    else:
        still = stood_still(ranges[position], output, objective.scale)
    signal, diagnosis = diagnose(estimate, method, job.settings.tolerance, still)
    gap, gap_notices = check_completeness(estimate, output) if method.gradients else (None, [])
    notices = [*job.example.notices, *parts.notices, *model.notices, *diagnosis, *gap_notices, *objective.notices]
    card, sampler, versions = job.card, probe.sampler, library_versions(method.packages)
    record = Record(
        input=job.example.name,
        input_sha256=job.example.sha256,
        id=job.example.id,
        label=job.example.label,
        modality=job.example.modality,
        method=str(job.settings.method),
        method_revision=method.revision,
        seed=job.settings.seed,
        target=objective.targets[position],
        requested_target=job.targets[position],
        against=objective.against,
        top_class=objective.top_class,
        prediction=objective.predictions[position],
        scale=objective.scale,
        output=output,
        parts=parts.names,
        geometry=parts.geometry,
        completeness_gap=gap,
        model_calls=probe.calls,
        model=ModelUsed(
            name=card.name, revision=card.revision, scores=objective.scores, preprocessing=card.preprocessing
        ),
        settings=job.settings.with_roles("result", "record"),
        environment=Environment(
            engine=sampler.engine, device=sampler.device, precision=sampler.precision, versions=versions
        ),
        fingerprint=job.fingerprint(job.targets[position]),
        **parts.record_fields(),
        **more,
        checks=[_checked_edit(check, parts) for check in estimate.checks],
        **findings(estimate, method, signal, notices),
    )
    return with_summary(record)


def retagged(record: Record, job: Job) -> Record:
    """A stored record with this run's id and label, which change no number."""
    if (record.id, record.label) == (job.example.id, job.example.label):
        return record
    options = job.settings.model_dump(include={"id_column", "label_column", "label_from_folder"})
    return record.model_copy(
        update={"id": job.example.id, "label": job.example.label, "settings": record.settings | options}
    )


def answer_sentences(model: Model, probe: Probe, estimates: list[Estimate]) -> list[AnswerSentence]:
    rows = zip(model.answer_sentences, probe.outputs[len(probe.outputs) - len(estimates) :], estimates, strict=True)
    return [
        AnswerSentence(
            text=text, prediction=output, **_effects(estimate), interactions=find_interactions(estimate.interactions)
        )
        for text, output, estimate in rows
    ]


def _effects(estimate: Estimate) -> dict[str, Any]:
    stderr = None if estimate.stderr is None else estimate.stderr.tolist()
    return {"attributions": estimate.attributions.tolist(), "stderr": stderr}


def with_summary(record: Record) -> Record:
    return record.model_copy(update={"summary": summary_text(record)})


def _checked_edit(check: Check, parts: Parts) -> CheckedEdit:
    answer = check.answer
    said: Any = {"prediction": answer.prediction, "top_class": Target(index=answer.top_index, label=answer.top_label)}
    return CheckedEdit(edit=check.edit, members=check.members, found=check.found, **said, **parts.check_fields(check))


def _regions(regions: RegionEffects) -> list[Region]:
    names = [*ascii_uppercase[: len(regions.effects) - 1], "rest"]
    rows = zip(
        names, np.bincount(regions.slots.ravel()) / regions.slots.size, regions.effects, regions.stderr, strict=True
    )
    return [Region(name=name, area=area, effect=effect, stderr=stderr) for name, area, effect, stderr in rows]


def findings(estimate: Estimate, method: Method, signal: bool, notices: list[Notice]) -> dict[str, Any]:
    """The record's fields that follow from the estimate."""
    tested = estimate.interactions if signal else ()
    pairs = find_pairs(tested)
    return _matrices(estimate, method.digits) | {
        **_effects(estimate),
        "order_range": estimate.order_range,
        "interactions": find_interactions(tested),
        "pairs": pairs,
        "groups": find_groups(pairs),
        "regions": estimate.regions and _regions(estimate.regions),
        "regions_fidelity": estimate.regions and estimate.regions.fidelity,
        "baseline": estimate.baseline,
        "exact": estimate.exact,
        "algorithm": estimate.algorithm,
        "fidelity": estimate.fidelity,
        "agreement": estimate.agreement,
        "signal": signal,
        "warnings": [notice.message for notice in notices],
        "warning_codes": [notice.code for notice in notices],
    }


def _matrices(estimate: Estimate, digits: int | None) -> dict[str, Any]:
    """Pairs of parts as n×n matrices. `relations` is the family with own effects; the others go by their kind."""
    fields: dict[str, Any] = {}
    for family in filter(lambda family: family.fills_a_matrix, estimate.interactions):
        name = family.kind if family.own is None else "relations"
        fields |= {} if family.own is None else {"relation": family.kind}
        if name == "together" and len(paired := np.unique(family.members)) < len(estimate.attributions):
            fields["together_parts"] = paired.tolist()
        for suffix, matrix in zip(
            ("", "_stderr", "_shrinkage"), family.matrices(len(estimate.attributions)), strict=True
        ):
            if matrix is not None and digits and matrix.any():
                matrix = matrix.round(digits - int(np.ceil(np.log10(np.abs(matrix).max()))))
            fields |= {} if matrix is None else {name + suffix: matrix.tolist()}
    return fields


@functools.cache
def library_versions(packages: tuple[str, ...]) -> dict[str, str]:
    """Of rle, and of the installed libraries that bear on a result."""
    names = [*_LIBRARIES.split(), *(package for package in packages if package != "cv2")]
    versions = {"rle": __version__, "python": platform.python_version()}
    for name in names:
        with contextlib.suppress(PackageNotFoundError):  # OpenVINO is not built for every machine
            versions[name] = version(name)
    return versions
