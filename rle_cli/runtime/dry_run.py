"""What a run would do, and about how long it would take. Writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from rle_cli.errors import InputError
from rle_cli.modalities.base import Modality
from rle_cli.results.staleness import is_marked_stale
from rle_cli.runtime.backends import Backend
from rle_cli.runtime.events import Failed
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.runner import Runner
from rle_cli.runtime.saving import Ready
from rle_cli.runtime.worker import Worker
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Work:
    """What is left to do for one input."""

    input: str
    status: str  # to do, finished or failed
    seconds: float = 0.0
    error: str | None = None
    requests: int | None = None  # to a server, at most
    tokens: int | None = None


def estimate_work(settings: Settings) -> Iterator[Work]:
    """The work for each input, in the run's order."""
    inputs = Inputs(settings)
    rates: dict[Modality, float] = {}
    with Runner(settings) as runner:
        for step in runner.read(runner.plan(inputs)):
            if isinstance(step, Failed):
                yield Work(step.input, "failed", error=step.error)
                continue
            try:
                yield _work_of(step, runner.backend, rates)
            except InputError as error:
                yield Work(step.job.example.name, "failed", error=str(error))


def _work_of(step: Ready, backend: Backend, rates: dict[Modality, float]) -> Work:
    """`rates` has the seconds for each unit of an input's cost. Each modality's is timed on its first job."""
    job = step.job
    name = job.example.name
    if all(step.finished) and not any(map(is_marked_stale, step.folders)):
        return Work(name, "finished")
    cost = job.modality.cost(job.example)
    if job.modality not in rates:
        paid = backend.call(Worker.cost, job)
        if paid:
            return Work(name, "to do", **paid)
        rates[job.modality] = backend.call(Worker.estimate_seconds, job) / cost
    return Work(name, "to do", rates[job.modality] * cost / backend.width)
