"""Which inputs go to which model."""

from collections.abc import Callable
from dataclasses import dataclass

from rle_cli.core import Item
from rle_cli.errors import UsageError
from rle_cli.modalities.base import MODALITIES, Modality
from rle_cli.models.base import ModelCard
from rle_cli.runtime.inputs import Inputs
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Group:
    """The items of one model."""

    card: ModelCard
    items: list[Item]

    @property
    def modality(self) -> Modality:
        return MODALITIES[self.card.modality]


@dataclass(frozen=True)
class Plan:
    groups: list[Group]
    unusable: list[Item]
    remark: str | None = None
    all_inputs: tuple[str, ...] = ()  # the names of every shard's items

    @property
    def items(self) -> list[Item]:
        return self.unusable + [item for group in self.groups for item in group.items]


def make_plan(settings: Settings, inputs: Inputs, describe: Callable[[Modality | None], ModelCard]) -> Plan:
    """A named model takes the inputs of its kind; otherwise each kind gets its default model."""
    present = inputs.modalities()
    model_decides = settings.model and len(present) != 1 and (present or inputs.has_files())
    cards = [describe(None)] if model_decides else [describe(modality) for modality in present]
    taken = [MODALITIES[card.modality] for card in cards]
    items = [inputs.items(MODALITIES[card.modality], card.schema, len(cards) == 1) for card in cards]
    kinds, given = (" or ".join(kind.name for kind in taken), " and ".join(kind.name for kind in present))
    if settings.model and present and taken[0] not in present and (settings.modality or not items[0]):
        hint = present[0].other_readings.get(kinds, "")
        raise UsageError(f"--model {settings.model} takes {kinds} input, but the inputs are {given}{hint}")
    if settings.background and taken and all(modality.fills for modality in taken):
        raise UsageError("--background goes with tables; for pictures and text, see --reference")
    unusable = inputs.unusable(taken)
    if not unusable and not any(items):
        raise UsageError(f"found no {kinds} input")
    passed_over = inputs.passed_over(taken)
    remark = f"Files in the folders that are not {kinds} input, and were passed over: {passed_over}."
    share, shares = map(int, (settings.shard or "1/1").split("/"))
    groups = [Group(card, listed[share - 1 :: shares]) for card, listed in zip(cards, items, strict=True)]
    all_inputs = tuple(item.name for listed in items for item in listed)
    return Plan(groups, unusable[share - 1 :: shares], remark if passed_over else None, all_inputs)
