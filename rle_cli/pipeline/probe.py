"""The model as a method sees it for one input: scores of the targets, each input sent once."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rle_cli.core import Advance, Array, Parts, digest, ignore_progress, untouched_layout
from rle_cli.errors import InputError, RleError, cause
from rle_cli.models.base import Model
from rle_cli.models.reading import Reading
from rle_cli.models.scores import differentiable_scores, find_target, probability_floor, target_scores
from rle_cli.results.record import Target
from rle_cli.settings import Scale, Scores

# Layouts sent at once: enough to fill a GPU, few enough that their outputs stay small.
_CHUNK = 2048
_TABLE_CELLS_IN_A_CHUNK = 1_000_000
# Threads and GPUs sum in varying order, which moves an output by less than this share of the largest.
_ROUNDING = 1e-5
_MOST_REPEATS = 16


class Probe:
    """Asks about the untouched input at once. What the model does not state about its outputs is
    settled on the first batch of a run, before any method has seen a score."""

    def __init__(
        self,
        model: Model,
        parts: Parts,
        wanted: Sequence[str | int | None],
        scale: Scale,
        advance: Advance = ignore_progress,
        scores: Scores | None = None,
    ) -> None:
        self._model, self._parts, self._advance = model, parts, advance
        self._wanted, self._wanted_scale, self._stated_scores = wanted, scale, scores or model.card.scores
        self.calls = 0
        n = len(parts.names)
        self._chunk = max(_CHUNK, _TABLE_CELLS_IN_A_CHUNK // n) if parts.modality == "tabular" else _CHUNK
        self._original = parts.build(untouched_layout(n)[None])
        self._untouched = self._predict(self._original)
        self._decided = model.decide(self._original)
        self._read_outputs(self._untouched)
        # Each input's row among the known scores.
        self._rows: dict[Hashable, int] = {parts.keys(untouched_layout(n)[None])[0]: 0}
        if parts.modality == "image":
            self._rows[digest(np.asarray(self._original)[0].tobytes())] = 0

    def repeat(self, budget: int) -> None:
        """Ask about the untouched input again. A model that answers otherwise is random, and gets a
        tenth of the budget to show by how much."""
        first, again = self._untouched[0], self._predict(self._original)
        self._model.is_random |= bool(np.abs(again - first).max() > _ROUNDING * np.abs(first).max())
        more = min(budget // 10, _MOST_REPEATS) if self._model.is_random else 0
        self._untouched = np.vstack([first, again, *(self._predict(self._original) for _ in range(more))])

    @property
    def noise(self) -> Array | None:
        """(targets,) the standard deviation of a random model's score on the untouched input."""
        return self._scored(self._untouched).std(axis=0, ddof=1) if self._model.is_random else None

    def ask(self, layouts: Array, other_cut: Parts | None = None) -> Array:
        """(m, n) layouts -> (m, targets) scores. `other_cut` gives the layouts' parts, if not the probe's own."""
        starts = range(0, len(layouts), self._chunk)
        answers = [self._ask_chunk(layouts[start : start + self._chunk], other_cut) for start in starts]
        return np.concatenate([self._known[:0], *answers])

    def score(self, inputs: Any) -> Array:
        """The same for finished inputs: strings, or (m, H, W, 3) pictures."""
        if isinstance(inputs, np.ndarray):
            return self._recall([digest(picture.tobytes()) for picture in inputs], inputs.__getitem__)
        return self._recall([digest(text.encode()) for text in inputs], lambda new: [inputs[row] for row in new])

    def path(self, original: Any, spans: Any) -> tuple[Callable[[Any], Any], Any, Any]:
        function, start, end = self._model.path(original, spans)

        def scores(points: Any) -> Any:
            outputs = function(points)
            self.calls += len(points)
            self._advance(len(points))
            return differentiable_scores(self.reading.both_classes(outputs), self._indices, self.scores)

        return scores, start, end

    def output_ranges(self) -> Array | None:
        """How far each target's score has moved, if anything but the original was asked."""
        return np.ptp(self._known, axis=0) if len(self._known) > 1 else None

    def _read_outputs(self, seen: Array) -> None:
        model = self._model
        self.reading = reading = model.reading or Reading.of(seen, self._stated_scores, model.card.labels)
        self.scores, untouched = reading.scores, reading.by_class(self._untouched[:1])
        self.scale: Scale = "raw" if self.scores == "raw" else self._wanted_scale
        top = int(untouched.argmax()) if self._decided is None else self._decided
        default = top if model.card.default_target is None else model.card.default_target
        self._indices = [
            default if name is None else name if isinstance(name, int) else find_target(name, reading.labels)
            for name in self._wanted
        ]
        self.top_class = Target(index=top, label=reading.labels[top])
        self.targets = [Target(index=index, label=reading.labels[index]) for index in self._indices]
        self._floor = probability_floor(reading.by_class(seen)) if self.scores == "probabilities" else None
        self.predictions = target_scores(untouched, self._indices, self.scores, "probability")[0]
        self._known = self._scored(self._untouched[:1])
        self.outputs = self._known[0]

    def _scored(self, outputs: Array) -> Array:
        return target_scores(self.reading.by_class(outputs), self._indices, self.scores, self.scale, self._floor)

    def _ask_chunk(self, layouts: Array, other_cut: Parts | None) -> Array:
        parts = other_cut or self._parts
        # A random model's every answer is a new draw, or the errors could not see its noise.
        keys = range(self.calls, self.calls + len(layouts)) if self._model.is_random else parts.keys(layouts)
        if other_cut:
            keys = [(other_cut, key) for key in keys]
        return self._recall(keys, lambda new: parts.build(layouts[new]))

    def _recall(self, keys: Sequence[Hashable], build: Callable[[list[int]], Any]) -> Array:
        new: dict[Hashable, int] = {}
        for position, key in enumerate(keys):
            if key not in self._rows:
                new.setdefault(key, position)
        if new:
            outputs = self._predict(build(list(new.values())))
            if len(self._known) == 1 and outputs.shape[1] == self.reading.width:
                # Logits such as (0, 1) pass for probabilities until other outputs are seen.
                self._read_outputs(np.vstack([self._untouched, outputs]))
                self._model.reading = self.reading
            self._rows.update(zip(new, range(len(self._known), len(self._known) + len(new)), strict=True))
            self._known = np.vstack([self._known, self._scored(outputs)])
        self._advance(len(keys) - len(new))
        return self._known[[self._rows[key] for key in keys]]

    def _predict(self, inputs: Any) -> Array:
        which = "a perturbed copy" if self.calls else "this input"
        try:
            outputs = self._model.predict(inputs, self._advance)
        except RleError:
            raise
        except (Exception, SystemExit) as error:  # a user's model can raise anything
            raise InputError(f"the model raised {cause(error)} (on {which})") from error
        if not np.isfinite(outputs).all():
            raise InputError(f"the model returned NaN or infinity on {which}")
        self.calls += len(outputs)
        return outputs
