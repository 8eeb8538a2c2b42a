"""Holds a run's models, wherever they run: in this process, in another, or on a cluster."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from rle_cli.errors import UsageError
from rle_cli.methods.registry import METHODS
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.loading import load_model
from rle_cli.pipeline.cutting import cut_input
from rle_cli.pipeline.explaining import explain_job
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.probe import Probe
from rle_cli.results.files import data_files
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.settings import Modality, Settings

_TRIAL_CALLS = {"image": 6, "text": 8, "tabular": 1000}  # a table's go in one batch
_OWN_SECONDS = 0.4
_GRADIENT_COST = 4  # a step's cost in model calls, roughly


@dataclass(frozen=True)
class Packed:
    record: Record
    files: dict[str, bytes]


def pack(result: Result, pictures: bool) -> Packed:
    files = data_files(result)
    if pictures:
        from rle_cli.render.pictures import draw_pictures

        files |= draw_pictures(result)
    return Packed(result.record, files)


class Worker:
    def __init__(self, settings: Settings, live_model: Any = None) -> None:
        self._settings, self._live_model = settings, live_model
        self._models: dict[Modality | None, Model] = {}

    def model(self, modality: Modality | None) -> Model:
        if modality not in self._models:
            model = load_model(self._settings, modality, self._live_model)
            self._models[modality] = self._models[model.card.modality] = model
        return self._models[modality]

    def describe(self, modality: Modality | None) -> tuple[ModelCard, bool]:
        """The model's card, and whether it has gradients."""
        return self.model(modality).card, self.model(modality).has_gradients

    def run(self, job: Job) -> list[Packed]:
        model = self.model(job.input.modality)
        if model.card.revision != job.card.revision:
            raise UsageError("the workers hold different revisions of the model; update their caches")
        return [pack(result, job.settings.pictures) for result in explain_job(job, model)]

    def estimate_seconds(self, job: Job) -> float:
        """A job's time, from a few model calls like its own."""
        model = self.model(job.input.modality)
        parts = cut_input(job.input, model, job.settings).parts
        probe = Probe(model, parts, job.targets, "probability")
        n, rng = len(parts.names), np.random.default_rng(0)
        size = (_TRIAL_CALLS[parts.modality], n)
        layouts = (
            rng.integers(-parts.references, 0, size) if parts.modality == "tabular" else rng.integers(n, size=size)
        )
        started = time.perf_counter()
        probe.ask(layouts.astype(np.int16))
        per_call = (time.perf_counter() - started) / max(probe.calls - 1, 1)
        calls = job.budget if job.method != "random" else 0
        if METHODS[job.method].gradients:
            calls = _GRADIENT_COST * job.settings.steps * (n if job.method == "ih" else 1)
        return per_call * calls + _OWN_SECONDS
