"""One of a regressor's outputs."""

from typing import Any

from typing_extensions import override

from rle_cli.core import Array
from rle_cli.core.sections import NamedOutput
from rle_cli.models.base import Model
from rle_cli.models.reading import Reading
from rle_cli.settings import Settings
from rle_cli.targets.base import TARGETS, Target, TargetRequest
from rle_cli.targets.naming import find_class


class RegressionOutput(Target):
    """The output as it is. Several outputs, such as a price and a duration, do not compete as classes do.

    So the default is the first for every input, and no check looks for a change of the largest.
    """

    specificity = 1
    scale = "raw"
    output_kind = "raw"

    @staticmethod
    @override
    def applies(model: Model, settings: Settings) -> bool:
        return model.is_regressor and model.card.scores == "raw"

    def __init__(self, request: TargetRequest, original: Any, seen: Array) -> None:
        request.refuse_scale("log-odds", "a regressor's output is explained in its own unit")
        labels = request.model.card.labels
        if labels is None and seen.shape[1] > 1:
            labels = [f"output {index}" for index in range(seen.shape[1])]
        self._reading = Reading.of(seen, "raw", labels)
        self._indices = [0 if name is None else find_class(name, self._reading.labels) for name in request.wanted]
        self.explained = [NamedOutput(index=index, label=self._reading.labels[index]) for index in self._indices]
        self.top_class = self.explained[0]
        self.predictions = self(seen[:1])[0]

    @override
    def __call__(self, outputs: Array) -> Array:
        return self._reading.by_class(outputs)[:, self._indices]

    @override
    def top_class_for(self, position: int) -> NamedOutput:
        return self.explained[position]


TARGETS.add("regression", RegressionOutput)
