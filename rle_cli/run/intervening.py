"""An audit's edits of one input, made where the model is."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from rle_cli.analysis.audit.editor import Thing
from rle_cli.analysis.audit.editors import EDITORS
from rle_cli.analysis.audit.survey import Lean
from rle_cli.analysis.audit.verdicts import Outcome
from rle_cli.core import Array
from rle_cli.objectives.base import Goal
from rle_cli.run.jobs import Job
from rle_cli.run.probe import Probe
from rle_cli.run.worker import Worker


@dataclass(frozen=True)
class Edit:
    things: tuple[Thing, ...]
    lean: Lean
    pieces: list[Any] | None  # to put in, one for each thing; None takes the things out
    seed: tuple[int, ...]


class _Editing:
    def __init__(self, worker: Worker, job: Job) -> None:
        self.model, self.editor = worker.model(job.example.modality), EDITORS[job.example.modality]
        self.parts = job.cut(self.model)

    def edited(self, edit: Edit, changed: tuple[bool, ...]) -> Any:
        """The input with some of the edit's things taken out or put in."""
        chosen = [one for one, is_changed in zip(edit.pieces or edit.things, changed, strict=True) if is_changed]
        if edit.pieces is None:
            return self.editor.without(self.parts, chosen)
        return self.editor.with_pieces(self.parts, chosen, np.random.default_rng(edit.seed))


def lend(worker: Worker, asked: tuple[Job, list[Thing]]) -> list[Any]:
    editing = _Editing(worker, asked[0])
    return [editing.editor.piece(editing.parts, thing) for thing in asked[1]]


def show(worker: Worker, asked: tuple[Job, list[Edit]]) -> list[str | Array]:
    editing = _Editing(worker, asked[0])
    whole = ((editing.edited(edit, (True,) * len(edit.things)), edit.things) for edit in asked[1])
    return [editing.editor.shown(edited, editing.parts, things) for edited, things in whole]


def intervene(worker: Worker, asked: tuple[Job, list[Edit]]) -> tuple[list[Outcome], int]:
    """Each edit's outcome, and the calls that they took."""
    job, edits = asked
    editing, targets = _Editing(worker, job), sorted({edit.lean.target for edit in edits})
    model = job.bind(editing.model, editing.parts)
    probe = Probe(Goal(model, job.settings, targets, job.method.scale), editing.parts)
    corners = [list(product((False, True), repeat=len(edit.things))) for edit in edits]
    inputs = [editing.edited(edit, changed) for edit, own in zip(edits, corners, strict=True) for changed in own[1:]]
    scores, answers = probe.compare(editing.editor.batch(inputs))
    model.finish()
    outcomes, first = [], 1
    for edit, own in zip(edits, corners, strict=True):
        rows, target = [0, *range(first, first + len(own) - 1)], targets.index(edit.lean.target)
        first = rows[-1] + 1
        absent = (np.array(own) == (edit.pieces is None)).sum(axis=1)
        said = [answers[row][target] for row in rows if answers[row]]
        leaning = [answer.leads == (edit.lean.sign > 0) for answer in said]
        values = scores[rows, target]
        before, after = (said[0], said[-1]) if said else (None, None)
        amounts = (before.prediction, after.prediction) if before and after else (values[0], values[-1])
        flips = leaning == (absent == 0).tolist()
        outcomes.append(Outcome(float((-1.0) ** absent @ values), flips, values[0], before, after, amounts))
    return outcomes, probe.calls
