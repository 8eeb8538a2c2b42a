"""An audit's work on one input. These tasks run where the model is, which may be another process or machine."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from rle_cli.audit.editor import Feature, Features
from rle_cli.audit.editors import EDITORS
from rle_cli.audit.survey import Direction
from rle_cli.audit.trials import Outcome, Trial
from rle_cli.core import Array, Prediction
from rle_cli.modalities.text.fields import with_text
from rle_cli.models.reading import Reading
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.probe import Probe
from rle_cli.runtime.worker import Worker
from rle_cli.targets.base import TargetRequest

# For each of a trial's features, whether it is edited. The first corner is the untouched input, the last the full edit.
Corner = tuple[bool, ...]


class _Input:
    """One input, cut into parts and ready to be edited."""

    def __init__(self, worker: Worker, job: Job) -> None:
        self.job = job
        self.model = worker.model(job.example.modality)
        self.editor = EDITORS[job.example.modality]
        self.parts = job.cut(self.model)

    def edited(self, trial: Trial, corner: Corner) -> Any:
        if trial.values is None:
            return self.editor.without(self.parts, list(itertools.compress(trial.features, corner)))
        values = dict(itertools.compress(zip(trial.features, trial.values, strict=True), corner))
        # One seed for all of an input's edits, so that every word goes into the same gap.
        rng = np.random.default_rng((self.job.settings.seed, trial.input))
        return self.editor.with_values(self.parts, values, rng)

    def reaches_model(self, trial: Trial) -> bool:
        """Whether the edit changes the input, and what it puts in lies within the model's window."""
        edited = self.edited(trial, _corners(trial)[-1])
        if self.editor.is_unchanged(edited, self.parts):
            return False
        if trial.edit == "remove" or not self.editor.can_be_absent:
            return True
        if self.model.takes_whole(self.editor.batch([edited])[0]):
            return True
        seen = replace(self.job, example=with_text(self.job.example, edited)).cut(self.model)
        for feature, inserted in zip(trial.features, trial.values or (), strict=True):
            found = self.editor.value(seen, feature)
            if found is None or inserted.text not in found.copies:
                return False
        return True


def find_features(worker: Worker, asked: tuple[Job, str]) -> list[Features]:
    """What a user's name may mean in this input. The model is not called."""
    job, name = asked
    given = _Input(worker, job)
    return given.editor.features_named(name, given.parts)


def read_values(worker: Worker, asked: tuple[Job, list[Feature]]) -> list[Any]:
    """The input's value of each feature, or None where it lacks one."""
    job, features = asked
    given = _Input(worker, job)
    return [given.editor.value(given.parts, feature) for feature in features]


def read_background_values(worker: Worker, asked: tuple[Job, Features]) -> list[tuple[Any, ...]]:
    """Values of the features that span the range of the input's background."""
    job, features = asked
    given = _Input(worker, job)
    return given.editor.background_values(given.parts, features)


def read_classes(worker: Worker, asked: tuple[Job, None]) -> list[str]:
    """The names of the model's classes or outputs. It takes one call."""
    given = _Input(worker, asked[0])
    model = given.job.bind(given.model, given.parts)
    probe = Probe(TargetRequest(model, given.job.settings, [None], given.job.scale), given.parts)
    model.finish()
    return list(Reading.of(probe.untouched_outputs, model.card.scores, model.card.labels).labels)


def show(worker: Worker, asked: tuple[Job, Trial]) -> str | Array:
    """The edited input for the reader: a text, or an (H, W, 3) picture."""
    job, trial = asked
    given = _Input(worker, job)
    edited = given.edited(trial, _corners(trial)[-1])
    return given.editor.shown(edited, given.parts, trial.features)


def intervene(worker: Worker, asked: tuple[Job, list[Trial]]) -> tuple[list[Outcome], int]:
    """The trials' outcomes, and the model calls that they took."""
    job, planned = asked
    given = _Input(worker, job)
    trials = [trial for trial in planned if not trial.must_reach_model or given.reaches_model(trial)]
    if not trials:
        return [], 0
    targets = sorted({direction.target for trial in trials for direction in trial.directions})
    model = job.bind(given.model, given.parts)
    probe = Probe(TargetRequest(model, job.settings, targets, job.scale), given.parts)
    edited = [given.edited(trial, corner) for trial in trials for corner in _corners(trial)[1:]]
    scores, predictions = probe.compare(given.editor.batch(edited))  # row 0 is the untouched input
    model.finish()

    outcomes = []
    next_row = 1
    for trial in trials:
        edits = len(_corners(trial)) - 1
        rows = [0, *range(next_row, next_row + edits)]
        next_row += edits
        for direction in trial.directions:
            column = targets.index(direction.target)
            own_predictions = [predictions[row][column] for row in rows if predictions[row]]
            outcomes.append(_outcome(trial, direction, scores[rows, column], own_predictions))
    return outcomes, probe.calls


def _corners(trial: Trial) -> list[Corner]:
    return list(itertools.product((False, True), repeat=len(trial.features)))


def _outcome(trial: Trial, direction: Direction, scores: Array, predictions: list[Prediction]) -> Outcome:
    """From the (corners,) scores, and a prediction for each corner if the model has classes."""
    is_edited = np.array(_corners(trial))
    is_absent = is_edited if trial.edit == "remove" else ~is_edited
    absent_counts = is_absent.sum(axis=1)
    # Inclusion and exclusion: f(with) − f(without), or for a pair f(both) − f(a) − f(b) + f(neither).
    effect = float((-1.0) ** absent_counts @ scores)
    untouched = float(scores[0])
    if not predictions:
        return Outcome(trial, direction, effect, False, untouched, None, None, untouched, float(scores[-1]))
    goes_that_way = [prediction.leads == (direction.sign > 0) for prediction in predictions]
    flips = goes_that_way == (absent_counts == 0).tolist()
    before = predictions[0]
    after = predictions[-1]
    return Outcome(trial, direction, effect, flips, untouched, before, after, before.prediction, after.prediction)
