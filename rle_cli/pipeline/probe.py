"""The model as a method sees it for one input: scores of the targets, each input sent once."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rle_cli.core import Advance, Array, Parts, digest, ignore_progress, untouched_layout
from rle_cli.errors import InputError, RleError, UsageError, cause
from rle_cli.models.base import Model
from rle_cli.models.scores import differentiable_scores, find_target, guess_scores, target_scores
from rle_cli.results.record import Target
from rle_cli.settings import Scale, Scores

# Layouts sent at once: enough to fill a GPU, few enough that their outputs stay small.
_CHUNK = 2048
_TABLE_CELLS_IN_A_CHUNK = 1_000_000


class Probe:
    """Asks about the untouched input at once, which settles the labels and the targets."""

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
        self.calls = 0
        n = len(parts.names)
        self._chunk = max(_CHUNK, _TABLE_CELLS_IN_A_CHUNK // n) if parts.modality == "tabular" else _CHUNK
        self._original = parts.build(untouched_layout(n)[None])
        outputs = self._predict(self._original)
        self._width = outputs.shape[1]
        labels = model.card.labels or (["output"] if self._width == 1 else list(map(str, range(self._width))))
        if self._width == 1 and len(labels) == 2:
            labels = labels[1:]  # one number for two classes speaks for the second
        if len(labels) != self._width:
            raise UsageError(f"there are {len(labels)} labels, but the model returns {self._width} classes")
        top = int(outputs[0].argmax())
        self._indices = [
            top if name is None else name if isinstance(name, int) else find_target(name, labels) for name in wanted
        ]
        self.top_class = Target(index=top, label=labels[top])
        self.targets = [Target(index=index, label=labels[index]) for index in self._indices]
        self._untouched_outputs, self._wanted_scale = outputs, scale
        self._stated_scores = scores or model.card.scores
        self._read_outputs_as(self._stated_scores or guess_scores(outputs))
        # Each input's row among the known scores.
        self._rows: dict[Hashable, int] = {parts.keys(untouched_layout(n)[None])[0]: 0}
        if parts.modality == "image":
            self._rows[digest(np.asarray(self._original)[0].tobytes())] = 0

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
            return differentiable_scores(outputs, self._indices, self.scores)

        return scores, start, end

    def output_ranges(self) -> Array | None:
        """How far each target's score has moved, if anything but the original was asked."""
        return np.ptp(self._known, axis=0) if len(self._known) > 1 else None

    def _read_outputs_as(self, scores: Scores) -> None:
        self.scores = scores
        self.scale: Scale = "raw" if scores == "raw" else self._wanted_scale
        self.predictions = target_scores(self._untouched_outputs, self._indices, scores, "probability")[0]
        self._known = target_scores(self._untouched_outputs, self._indices, scores, self.scale)
        self.outputs = self._known[0]

    def _ask_chunk(self, layouts: Array, other_cut: Parts | None) -> Array:
        parts = other_cut or self._parts
        keys = parts.keys(layouts)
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
            if outputs.shape[1] != self._width:
                raise UsageError(f"the model returned {self._width} classes and then {outputs.shape[1]}")
            if self._stated_scores is None and len(self._known) == 1:
                # Logits such as (0, 1) pass for probabilities until a second batch is seen.
                self._read_outputs_as(guess_scores(np.vstack([self._untouched_outputs, outputs])))
            self._rows.update(zip(new, range(len(self._known), len(self._known) + len(new)), strict=True))
            self._known = np.vstack([self._known, target_scores(outputs, self._indices, self.scores, self.scale)])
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
