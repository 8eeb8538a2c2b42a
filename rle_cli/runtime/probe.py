"""The model as a method sees it for one input: each distinct copy is sent once, and every call is counted."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rle_cli.core import (
    Advance,
    Array,
    Canvas,
    GradientPath,
    Parts,
    Prediction,
    ignore_progress,
    layouts_of,
    untouched_layout,
)
from rle_cli.errors import InputError, ModelError, RleError, cause
from rle_cli.estimators import streams
from rle_cli.models.base import Model
from rle_cli.results.witness import Witness
from rle_cli.targets.base import TargetRequest, target_for

# Threads and GPUs sum in varying order, which moves an output by less than this share of the largest.
_ROUNDING = 1e-5
_MOST_REPEATS = 16
_WITNESS_COPIES = 2  # each costs a call whenever the result is reused
_TRIED, _FEWEST_TO_REDUCE = 8, 200  # copies that are asked in both precisions, and the budget that is worth it
# Of the copies' spread. A fit leaves a third of that spread or more, so rounding stays the smaller part of its errors.
_LARGEST_ROUNDING = 0.25


class Probe:
    """Asks about the untouched input at once, and binds the objective before a method sees any score."""

    def __init__(self, goal: TargetRequest, parts: Parts, advance: Advance = ignore_progress) -> None:
        self._goal, self._model, self.parts, self._advance = goal, goal.model, parts, advance
        self.calls, self.sampler = 0, goal.model  # the model as it is asked about perturbed copies
        self.is_random = False
        self._witnessed: tuple[Array, Array] | None = None  # a few layouts, and the model's outputs for them
        self._largest_batch = 0
        layout = untouched_layout(len(parts.names))[None]
        self._original = parts.build(layout)
        self._untouched = self._predict(self._original)
        self._outputs = [*self._untouched]  # of the known inputs, so that a check need not pay for one again
        self._bind(self._untouched)
        # Each input's row among the known scores.
        self._rows = dict.fromkeys([*parts.keys(layout), *parts.content_keys([parts.original])], 0)

    def repeat(self, budget: int) -> None:
        """Ask about the untouched input again. A model that answers otherwise is random, and gets a
        tenth of the budget to show by how much."""
        first, again = self._untouched[0], self._predict(self._original)
        self.is_random = bool(np.abs(again - first).max() > _ROUNDING * np.abs(first).max())
        more = min(budget // 10, _MOST_REPEATS) if self.is_random else 0
        self._untouched = np.vstack([first, again, *(self._predict(self._original) for _ in range(more))])

    def reduce_precision(self, budget: int, seed: int) -> None:
        """From now on, send perturbed copies in 16 bits if --precision allows it. `auto` does so only where the
        result will have sampling error, and a few copies of this input show that rounding adds little to it."""
        n, is_auto = len(self.parts.names), self._goal.settings.precision == "auto"
        if is_auto and (budget < _FEWEST_TO_REDUCE or 2**n <= budget or self.is_random):
            return
        if (reduced := self._model.reduced()) and is_auto:
            copies = self.parts.build(layouts_of(streams.PRECISION_TRIAL.generator(seed).random((_TRIED, n)) < 0.5))
            exact = self._predict(copies)
            self._bind(np.vstack([self._untouched, exact]))
            try:
                scores, rounded = self.objective(exact), self.objective(self._predict(copies, reduced))
            except InputError:  # not every network runs in 16 bits
                return
            if (np.sqrt(np.mean((rounded - scores) ** 2, axis=0)) > _LARGEST_ROUNDING * scores.std(axis=0)).any():
                return
        self.sampler = reduced or self._model

    @property
    def noise(self) -> Array | None:
        """(targets,) the standard deviation of a random model's score on the untouched input."""
        return self.objective(self._untouched).std(axis=0, ddof=1) if self.is_random else None

    @property
    def outputs(self) -> Array:
        """(targets,) the scores of the untouched input."""
        return self._known[0]

    @property
    def untouched_outputs(self) -> Array:
        """(1, outputs) what the model itself returned for the untouched input."""
        return self._untouched[:1]

    def raw_outputs(self, layouts: Array) -> Array:
        """(m, n) layouts -> (m, outputs) as the model itself returns them."""
        return self._predict(self.parts.build(layouts))

    def witness(self) -> Witness:
        """Some of the outputs so far, by which a later run can tell that the model has changed."""
        if self.is_random:
            noise = float(self._untouched.std(axis=0, ddof=1).max())
            return Witness(untouched=self._untouched.mean(axis=0).tolist(), noise=noise, layouts=[], copies=[])
        layouts, copies = self._witnessed or (np.empty(0), np.empty(0))
        return Witness(untouched=self._untouched[0].tolist(), noise=0, layouts=layouts.tolist(), copies=copies.tolist())

    def output_ranges(self) -> Array | None:
        """How far each target's score has moved, if anything but the original was asked."""
        return np.ptp(self._known, axis=0) if len(self._known) > 1 else None

    def ask(self, layouts: Array, other_cut: Parts | None = None) -> Array:
        """(m, n) layouts -> (m, targets) scores. `other_cut` gives the layouts' parts, if not the probe's own."""
        chunks = np.split(layouts, range(self.parts.chunk, len(layouts), self.parts.chunk))
        return np.concatenate([self._ask_chunk(chunk, other_cut) for chunk in chunks])

    def score(self, contents: Any) -> Array:
        """The same for finished inputs, in a list or an array."""
        take = contents.__getitem__ if isinstance(contents, np.ndarray) else lambda new: [contents[k] for k in new]
        return self._recall(self.parts.content_keys(contents), take)

    def answer(self, batch: Any) -> list[Prediction]:
        """What the model itself says about a batch of one input, or with None about the untouched one."""
        if batch is None:
            return self.objective.answers(self._untouched[:1], self.objective.top_class.index)
        return self.objective.answers(self._predict(batch), self._model.decide(batch))

    def compare(self, batch: Any) -> tuple[Array, list[list[Prediction]]]:
        """The scores and the answers of the untouched input, and then of each in a batch of finished ones."""
        outputs = np.vstack([self._untouched[:1], self._predict(batch)])
        self._bind(outputs)
        decided = [self.objective.top_class.index, *(self._model.decide(batch[k : k + 1]) for k in range(len(batch)))]
        return self.objective(outputs), [
            self.objective.answers(*one) for one in zip(outputs[:, None], decided, strict=True)
        ]

    def attempt(self, present: Array | None) -> list[Prediction]:
        """The same about the input with only some of its parts."""
        if present is None:
            return self.answer(None)
        batch = self.parts.build(layout := self.parts.check_layout(present))
        if self.is_random or self.sampler is not self._model:
            return self.answer(batch)
        self.ask(layout)
        row = self._rows[self.parts.keys(layout)[0]]
        return self.objective.answers(self._outputs[row][None], self._model.decide(batch))

    def canvas(self) -> Canvas | None:
        return self.parts.canvas(self.ask, self.score, self.answer)

    def path(self) -> GradientPath:
        function, start, end = self._model.path(self.parts.original, self.parts.places)

        def scores(points: Any) -> Any:
            self.calls += len(points)
            self._advance(len(points))
            return self.objective.differentiable(function(points))

        return scores, start, end

    def _bind(self, seen: Array) -> None:
        self.objective = target_for(self._goal)(self._goal, self._original, seen)
        self._known = self.objective(seen[:1])

    def _ask_chunk(self, layouts: Array, other_cut: Parts | None) -> Array:
        parts = other_cut or self.parts
        # A random model's every answer is a new draw, or the errors could not see its noise.
        keys = range(self.calls, self.calls + len(layouts)) if self.is_random else parts.keys(layouts)
        if other_cut:
            return self._recall([(parts, key) for key in keys], lambda new: parts.build(layouts[new]))
        return self._recall(keys, lambda new: parts.build(layouts[new]), layouts)

    def _keep_for_witness(self, layouts: Array, outputs: Array) -> None:
        """From the inside of the largest batch: its ends often hold the empty input and near copies of the whole."""
        if len(layouts) > self._largest_batch and self.sampler is self._model:
            self._largest_batch = len(layouts)
            rows = np.unique(np.linspace(0, len(layouts), _WITNESS_COPIES + 2)[1:-1].astype(int))
            self._witnessed = (layouts[rows], outputs[rows])

    def _recall(
        self, keys: Sequence[Hashable], build: Callable[[list[int]], Any], layouts: Array | None = None
    ) -> Array:
        new: dict[Hashable, int] = {}
        for position, key in enumerate(keys):
            if key not in self._rows:
                new.setdefault(key, position)
        if new:
            outputs = self._predict(build(list(new.values())), self.sampler)
            if layouts is not None:
                self._keep_for_witness(layouts[list(new.values())], outputs)
            if len(self._known) == 1 and outputs.shape[1] == self._untouched.shape[1]:
                self._bind(np.vstack([self._untouched, outputs]))  # one output alone may not show its kind
            self._rows.update(zip(new, range(len(self._known), len(self._known) + len(new)), strict=True))
            self._known = np.vstack([self._known, self.objective(outputs)])
            self._outputs += [*outputs] * self.parts.can_be_edited
        self._advance(len(keys) - len(new))
        return self._known[[self._rows[key] for key in keys]]

    def _predict(self, inputs: Any, model: Model | None = None) -> Array:
        which = "a perturbed copy" if self.calls else "this input"
        try:
            outputs = (model or self._model).predict(inputs, self._advance)
        except RleError:
            raise
        except ModelError as error:
            raise InputError(f"the model {error} (on {which})") from error
        except (Exception, SystemExit) as error:  # a user's model can raise anything
            raise InputError(f"the model raised {cause(error)} (on {which})") from error
        if not np.isfinite(outputs).all():
            raise InputError(f"the model returned NaN or infinity on {which}")
        self.calls += len(outputs)
        return outputs
