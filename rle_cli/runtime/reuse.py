"""Whether a stored result still describes the model.

A fingerprint covers the files that rle can see. A function may load other weights, a server may run another model,
and a new version of a library may read the same files in another way. In those cases rle asks the model itself.
"""

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, Parts
from rle_cli.core.sections import AnswerSection
from rle_cli.errors import InputError
from rle_cli.models.base import Model
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result
from rle_cli.results.witness import Witness
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.probe import Probe
from rle_cli.runtime.recording import library_versions
from rle_cli.targets.base import TargetRequest

# Shares of the largest output. The untouched input is asked alone, as it was before, so only the order of a sum can
# differ. The copies were part of a larger batch, and a model that computes in 16 bits rounds each batch otherwise.
_UNTOUCHED_TOLERANCE = 1e-4
_COPY_TOLERANCE = 1e-2
_NOISE_DEVIATIONS = 6  # wide, as the standard deviation comes from at most 18 calls
_TYPICAL_LOGIT = 10
_SMALLEST_PROBABILITY = 1e-7  # float32 tells nothing nearer to 0 or 1


def needs_asking(job: Job, stored: list[Result]) -> bool:
    """Whether equal fingerprints leave any doubt about these results."""
    if not job.card.is_fully_identified:
        return True
    versions = library_versions(job.method.packages)
    return any(result.explanation.provenance.environment.versions != versions for result in stored)


def still_holds(job: Job, model: Model, stored: list[Result]) -> bool:
    """Whether the model answers as it did when the job's results, one for each target, were made."""
    try:
        return _answers_the_same(job, model, stored)
    except InputError:  # explaining the input again either works, or fails with the cause
        return False


def _answers_the_same(job: Job, model: Model, stored: list[Result]) -> bool:
    parts = job.cut(model)
    if not all(_has_same_input(result.explanation, parts) for result in stored):
        return False
    # One output cannot show whether it is a logit or a probability, so the record's reading is kept.
    first = stored[0].explanation
    settings = job.settings.replace(scores=job.card.scores or first.provenance.model.scores)
    bound = job.bind(model, parts)
    targets = [result.explanation.prediction.requested_target for result in stored]
    probe = Probe(TargetRequest(bound, settings, targets, job.method.scale), parts)
    if stored[0].witness is None:
        is_same = _has_same_predictions(stored, probe)
    else:
        is_same = all(_has_same_outputs(witness, probe, first) for witness in _witnesses(stored))
    answers = [section.text for section in bound.finish() if isinstance(section, AnswerSection)]
    answers_before = [first.answer.text] if first.answer else []
    return is_same and answers == answers_before


def _has_same_input(explanation: Explanation, parts: Parts) -> bool:
    """Whether the file is still read and cut as it was."""
    now = explanation.with_sections(parts.sections())
    return explanation.parts == parts.names and _content(now) == _content(explanation)


def _content(explanation: Explanation) -> list[object]:
    text = explanation.text.text if explanation.text else None
    return [text, explanation.row, explanation.added]


def _witnesses(stored: list[Result]) -> list[Witness]:
    """Targets that were explained together have one and the same."""
    distinct = {result.witness.model_dump_json(): result.witness for result in stored if result.witness}
    return list(distinct.values())


def _has_same_predictions(stored: list[Result], probe: Probe) -> bool:
    objective = probe.objective
    for result, target, prediction in zip(stored, objective.targets, objective.predictions, strict=True):
        explanation = result.explanation
        if (explanation.target, explanation.prediction.top_class) != (target, objective.top_class):
            return False
        if not np.isclose(explanation.prediction.value, prediction, rtol=_UNTOUCHED_TOLERANCE, atol=0):
            return False
    return True


def _has_same_outputs(witness: Witness, probe: Probe, explanation: Explanation) -> bool:
    before = np.array([witness.untouched])
    now = probe.untouched_outputs
    if before.shape != now.shape:
        return False
    if witness.noise:
        return bool(np.abs(now - before).max() <= _NOISE_DEVIATIONS * witness.noise)
    if explanation.prediction.top_class != probe.objective.top_class or not _are_close(
        before, now, _UNTOUCHED_TOLERANCE, explanation
    ):
        return False
    if not witness.layouts:
        return True
    copies = probe.raw_outputs(np.array(witness.layouts, dtype=LAYOUT_TYPE))
    return _are_close(np.array(witness.copies), copies, _COPY_TOLERANCE, explanation)


def _are_close(before: Array, now: Array, tolerance: float, explanation: Explanation) -> bool:
    """Both are (inputs, outputs). Probabilities are compared as logarithms, which still move near 0 and 1."""
    if before.shape != now.shape:
        return False
    if explanation.provenance.model.scores == "probabilities":
        before, now = (np.log(np.hstack([p, 1 - p]).clip(_SMALLEST_PROBABILITY)) for p in (before, now))
    size = np.abs(before).max()
    if explanation.answer is not None:  # a log-probability near 0 has the rounding of the logits behind it
        size = max(size, _TYPICAL_LOGIT)
    return bool(np.abs(now - before).max() <= tolerance * size)
