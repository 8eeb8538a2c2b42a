"""Which inputs go to which model."""

from dataclasses import dataclass

from rle_cli.errors import UsageError
from rle_cli.inputs.items import Item
from rle_cli.inputs.sources import Sources
from rle_cli.models.base import ModelCard
from rle_cli.pipeline.backends import Backend
from rle_cli.settings import Modality, Settings


@dataclass(frozen=True)
class Group:
    """The items of one model."""

    card: ModelCard
    has_gradients: bool
    items: list[Item]


@dataclass(frozen=True)
class Plan:
    groups: list[Group]
    unusable: list[Item]
    notices: list[str]


def make_plan(settings: Settings, sources: Sources, backend: Backend) -> Plan:
    """A named model takes the inputs of its kind; otherwise each kind gets its default model."""
    present = sources.modalities()
    asked: list[Modality | None] = list(present)
    if settings.model and len(present) != 1 and (present or sources.has_files()):
        asked = [None]
    models = [backend.call("describe", modality) for modality in asked]
    taken = [card.modality for card, _ in models]
    groups = [
        Group(card, gradients, sources.items(card.modality, card.schema, len(models) == 1))
        for card, gradients in models
    ]
    if settings.model and present and taken[0] not in present and (settings.modality or not groups[0].items):
        hint = "; --column NAME explains a column of texts" if present == ["tabular"] and taken == ["text"] else ""
        raise UsageError(
            f"--model {settings.model} takes {taken[0]} input, but the inputs are {' and '.join(present)}{hint}"
        )
    if settings.background and taken and "tabular" not in taken:
        raise UsageError("--background goes with tables; for pictures and text, see --reference")
    unusable = sources.unusable(taken)
    if not unusable and not any(group.items for group in groups):
        raise UsageError(f"found no {' or '.join(taken)} input")
    passed_over = sources.passed_over(taken)
    notices = (
        [f"Files in the folders that are not {' or '.join(taken)} input, and were passed over: {passed_over}."]
        if passed_over
        else []
    )
    share, shares = map(int, (settings.shard or "1/1").split("/"))
    groups = [Group(group.card, group.has_gradients, group.items[share - 1 :: shares]) for group in groups]
    return Plan(groups, unusable[share - 1 :: shares], notices)
