"""How far each feature's effect has moved, over the inputs that both runs explain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array
from rle_cli.diff.evidence import Evidence, Feature
from rle_cli.diff.reliance import MOST_RANKED, Move, Yardstick, common_gain

TURNING_SHARE = 0.25  # of the change in an input's score, which a feature must make up to have a part in it


@dataclass(frozen=True)
class Shift(Move):
    """A feature's mean effect on one class under each model."""

    feature: Feature
    label: str | None  # None for a whole column, which speaks for or against by its value
    inputs: list[int]


class Comparison:
    """Inputs of one kind whose effects have one unit, by their numbers."""

    def __init__(self, inputs: Mapping[int, Evidence]) -> None:
        self.inputs = inputs
        olds = [evidence.old for evidence in inputs.values()]
        news = [evidence.new for evidence in inputs.values()]
        classes = sorted({label for side in olds + news for label in (side.target, side.answer)})
        are_rivals = all(evidence.has_rival_classes for evidence in inputs.values())
        self._two_classes = classes if are_rivals and len(classes) == 2 else None
        old_effects = [side.effects for side in olds]
        new_effects = [side.effects for side in news]
        self.yardstick = Yardstick(
            gain=common_gain(np.concatenate(old_effects), np.concatenate(new_effects)),
            old_leading=float(np.mean([np.abs(effects).max() for effects in old_effects])),
            new_leading=float(np.mean([np.abs(effects).max() for effects in new_effects])),
        )

    def causes(self, features: list[Feature]) -> list[Shift]:
        """Those that one model relies on and the other does not, the largest first. Each is set against the others."""
        shifts = [shift for feature in features for shift in self.shifts(feature) if self.yardstick.is_used(shift)]
        ranked = _without_overlaps(sorted(shifts, key=self.yardstick.size, reverse=True))
        found = [ranked[position] for position in self.yardstick.causes(ranked, len(shifts))]
        return [shift for shift in found if not self._is_side_effect(shift)]

    def shifts(self, feature: Feature) -> Iterator[Shift]:
        """One for each class that its inputs are explained for. With two classes, one for that which it speaks for."""
        if feature.kind == "column":
            yield self._column_shift(feature)
        elif self._two_classes:
            first, second = (self._shift(feature, label, list(feature.places)) for label in self._two_classes)
            yield first if max(first.old, first.new, key=abs) > 0 else second
        else:
            by_label = defaultdict(list)
            for number in feature.places:
                evidence = self.inputs[number]
                for label in dict.fromkeys([evidence.old.target, evidence.new.target]):
                    by_label[label].append(number)
            yield from (self._shift(feature, label, numbers) for label, numbers in by_label.items())

    def effects(self, feature: Feature, numbers: list[int], label: str | None = None) -> tuple[Array, Array, Array]:
        """(inputs,) the old and the new effects on a class, by default each input's new target, and their errors."""
        rows = []
        for number in numbers:
            evidence = self.inputs[number]
            parts = feature.places[number]
            old_sign, new_sign = evidence.toward(label or evidence.new.target)
            old = old_sign * evidence.old.effects[parts].sum()
            new = new_sign * evidence.new.effects[parts].sum()
            # Neighbours' errors are correlated. Their plain sum bounds the error of their effects' sum.
            error = np.hypot(evidence.old.errors[parts].sum(), evidence.new.errors[parts].sum())
            rows.append((old, new, error))
        olds, news, errors = np.array(rows).T
        return olds, news, errors

    def _is_side_effect(self, shift: Shift) -> bool:
        """Among several classes, every part's effect differs once the answer has turned to another class.

        So what changes mostly in such inputs must be large enough to have helped to turn them.
        """
        inputs = self.inputs
        turned = [number for number in shift.inputs if inputs[number].old.target != inputs[number].new.target]
        if self._two_classes or not turned:
            return False
        changes = {number: abs(inputs[number].changes[shift.feature.places[number]].sum()) for number in shift.inputs}
        in_turned = sum(changes[number] for number in turned)
        needed = TURNING_SHARE * sum(abs(inputs[number].output_change) for number in turned)
        return sum(changes.values()) / 2 < in_turned < needed

    def _shift(self, feature: Feature, label: str, numbers: list[int]) -> Shift:
        olds, news, errors = self.effects(feature, numbers, label)
        return _mean_shift(feature, label, numbers, olds, news, errors)

    def _column_shift(self, column: Feature) -> Shift:
        """Each row counts in the direction that it has under the model that uses the column more."""
        numbers = list(column.places)
        olds, news, errors = self.effects(column, numbers)
        signs = np.sign(max(olds, news, key=lambda effects: np.abs(effects).sum()))
        return _mean_shift(column, None, numbers, signs * olds, signs * news, errors)


def _mean_shift(
    feature: Feature, label: str | None, numbers: list[int], olds: Array, news: Array, errors: Array
) -> Shift:
    error = float(np.linalg.norm(errors)) / len(numbers)
    return Shift(float(olds.mean()), float(news.mean()), error, len(numbers), feature, label, numbers)


def _without_overlaps(ranked: list[Shift]) -> list[Shift]:
    """Without those that earlier ones mostly cover, such as the same word's shift for another class."""
    covered: set[tuple[int, int]] = set()
    kept = []
    for shift in ranked:
        cells = shift.feature.cells
        if 2 * len(cells & covered) < len(cells):
            kept.append(shift)
            covered |= cells
        if len(kept) == MOST_RANKED:
            break
    return kept
