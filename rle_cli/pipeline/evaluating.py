"""Several methods on the same inputs, one input at a time, reusing whatever is stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.evaluation.comparison import Scores
from rle_cli.inputs.items import Item
from rle_cli.inputs.sources import Sources
from rle_cli.methods.registry import METHODS, for_method, resolve
from rle_cli.models.base import Model
from rle_cli.pipeline.backends import LocalBackend
from rle_cli.pipeline.cutting import Cut, cut_input
from rle_cli.pipeline.events import Failed, Watcher
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.planning import Plan, make_plan
from rle_cli.pipeline.saving import explain_and_save, find_finished
from rle_cli.pipeline.scoring import score_attributions, score_pairs
from rle_cli.results import manifest
from rle_cli.results.store import Store, write_file
from rle_cli.settings import Settings

_SCORES_FILE = "evaluation.json"
_SECOND_SEED_FOLDER = ".second-seed"  # hidden, so that report and diff see one result an input


@dataclass(frozen=True)
class Evaluated:
    scores: Scores
    folder: Path


def run_evaluation(settings: Settings, watcher: Watcher, scored: Callable[[Evaluated], None]) -> list[list[Evaluated]]:
    """The inputs that every method could explain, each with one entry a method."""
    if len(settings.target) > 1 or "," in settings.device:
        raise UsageError("evaluate takes one --target and one --device")
    backend = LocalBackend(settings)
    plan = make_plan(settings, Sources(settings), backend)
    by_method = _settings_by_method(settings, plan)
    items = plan.unusable + [item for group in plan.groups for item in group.items]
    watcher.planned(len(items) * len(by_method))
    for notice in plan.notices:
        watcher.notice(notice)
    complete = []
    with Store(settings.out) as store:
        for item in items:
            entries = _evaluate_item(item, by_method, backend, store, watcher, scored)
            if entries and len(entries) == len(by_method):
                complete.append(entries)
        manifest.compact(store)
    return complete


def _settings_by_method(settings: Settings, plan: Plan) -> list[Settings]:
    if len(plan.groups) > 1:
        raise UsageError("evaluate takes one kind of input at a time; choose it with --modality")
    if not plan.groups:
        return []
    modality = plan.groups[0].card.modality
    if modality == "tabular":
        raise UsageError("evaluate scores pictures and text, not tables")
    # One budget for all, or the comparison would not be fair.
    shared = settings.replace(
        permutations=settings.permutations or METHODS["rle"].budgets[modality], inputs=(), text=()
    )
    return [
        resolve(for_method(shared, method), modality, plan.groups[0].has_gradients)
        for method in dict.fromkeys(settings.methods)
    ]


def _evaluate_item(
    item: Item,
    by_method: list[Settings],
    backend: LocalBackend,
    store: Store,
    watcher: Watcher,
    scored: Callable[[Evaluated], None],
) -> list[Evaluated]:
    entries, method = [], None
    try:
        source = item.read()
        model = backend.worker.model(source.modality)
        for settings in by_method:
            method = settings.method
            cut = cut_input(source, model, settings)
            entries.append(_evaluate(Job(source, settings, model.card), model, cut, store, watcher))
            scored(entries[-1])
    except InputError as error:
        manifest.append(store, manifest.failed_entry(item.name, method, str(error)))
        watcher.finished(Failed.of(item.name, error, method))
    return entries


def _evaluate(job: Job, model: Model, cut: Cut, store: Store, watcher: Watcher) -> Evaluated:
    if not all(find_finished(job)):
        watcher.started(f"{job.method}: {job.input.name}", job.budget)
    result, done = explain_and_save(store, job, model, cut, watcher.advance)
    scores = stored = _stored_scores(done.folder)
    scores = scores or score_attributions(result, model, cut)
    if job.settings.pair_checks and result.record.relations and not scores.pairs_checked:
        second = None
        if not (result.record.exact or METHODS[job.method].gradients):  # these draw no samples
            other = job.settings.replace(
                seed=job.settings.seed + 1, out=store.root / _SECOND_SEED_FOLDER, pictures=False
            )
            with Store(other.out) as aside:
                second = explain_and_save(aside, replace(job, settings=other), model, cut)[0].record
        scores = score_pairs(scores, result.record, second, model, cut)
    if scores != stored:
        write_file(done.folder / _SCORES_FILE, scores.model_dump_json().encode())
    watcher.finished([done])
    return Evaluated(scores, done.folder)


def _stored_scores(folder: Path) -> Scores | None:
    try:
        return Scores.model_validate_json((folder / _SCORES_FILE).read_bytes())
    except (OSError, ValueError):
        return None
