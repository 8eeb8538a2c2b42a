"""What a run would do, and about how long it would take. Writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from rle_cli.errors import InputError
from rle_cli.modalities.base import Modality
from rle_cli.results.staleness import is_marked_stale
from rle_cli.runtime.events import Failed
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.runner import Runner
from rle_cli.runtime.worker import Worker
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Foreseen:
    input: str
    status: str  # to do, finished or failed
    seconds: float = 0.0
    error: str | None = None
    requests: int | None = None  # to a server, at most
    tokens: int | None = None


def foresee(settings: Settings) -> Iterator[Foreseen]:
    inputs = Inputs(settings)
    rates: dict[Modality, float] = {}  # seconds for each unit of cost, timed on the first job
    with Runner(settings) as runner:
        for step in runner.read(runner.plan(inputs)):
            if isinstance(step, Failed):
                yield Foreseen(step.input, "failed", error=step.error)
                continue
            job, name = step.job, step.job.example.name
            cost = job.modality.cost(job.example)
            if all(step.finished) and not any(map(is_marked_stale, step.folders)):
                yield Foreseen(name, "finished")
                continue
            try:
                if job.modality not in rates:
                    if paid := runner.backend.call(Worker.cost, job):
                        yield Foreseen(name, "to do", **paid)
                        continue
                    rates[job.modality] = runner.backend.call(Worker.estimate_seconds, job) / cost
                yield Foreseen(name, "to do", rates[job.modality] * cost / runner.backend.width)
            except InputError as error:
                yield Foreseen(name, "failed", error=str(error))
