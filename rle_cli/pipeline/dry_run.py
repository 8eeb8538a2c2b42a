"""What a run would do, and about how long it would take. Writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from rle_cli.errors import InputError
from rle_cli.inputs.sources import Sources
from rle_cli.pipeline.backends import open_backend
from rle_cli.pipeline.batch import read_inputs
from rle_cli.pipeline.events import Failed
from rle_cli.pipeline.planning import make_plan
from rle_cli.settings import Modality, Settings


@dataclass(frozen=True)
class Foreseen:
    input: str
    status: str  # to do, finished or failed
    seconds: float = 0.0
    error: str | None = None


def foresee(settings: Settings) -> Iterator[Foreseen]:
    sources = Sources(settings)
    backend = open_backend(settings)
    timed: dict[Modality, tuple[float, int]] = {}  # the first job's seconds and size
    try:
        for step in read_inputs(settings, make_plan(settings, sources, backend), backend.cut_ahead):
            if isinstance(step, Failed):
                yield Foreseen(step.input, "failed", error=step.error)
                continue
            source = step.job.input
            if all(step.finished):
                yield Foreseen(source.name, "finished")
                continue
            # A text's time follows its length, up to about what a model's window holds.
            size = min(len(source.content), 2000) + 10 if source.modality == "text" else 1
            try:
                if source.modality not in timed:
                    timed[source.modality] = backend.call("estimate_seconds", step.job), size
            except InputError as error:
                yield Foreseen(source.name, "failed", error=str(error))
                continue
            seconds, timed_size = timed[source.modality]
            yield Foreseen(source.name, "to do", seconds * size / timed_size / backend.width)
    finally:
        backend.abandon()
