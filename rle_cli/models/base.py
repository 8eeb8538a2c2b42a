"""What every loaded model offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rle_cli.core import Advance, Array
from rle_cli.settings import Modality, Scores


@dataclass(frozen=True)
class ModelCard:
    """A model's identity: two models with equal cards give equal results."""

    name: str
    revision: str
    modality: Modality
    labels: list[str] | None = None
    scores: Scores | None = None  # None: judged from the output
    preprocessing: dict[str, Any] = field(default_factory=dict)


class Model(ABC):
    card: ModelCard
    engine = "python"
    device = "cpu"
    precision = "float32"
    has_gradients = False
    tokenizer: Any = None
    mean_colour: tuple[int, ...] = (128, 128, 128)
    notices: tuple[str, ...] = ()

    @abstractmethod
    def predict(self, inputs: Any, advance: Advance) -> Array:
        """(m, outputs) for any number of inputs, reporting progress after each batch."""

    def prepare(self, content: Any) -> Any:
        """What the model sees of a decoded input: its own crop, or the text that fits."""
        return content

    def path(self, original: Any, spans: Any) -> tuple[Callable[[Any], Any], Any, Any]:
        """For gradient methods: a torch function of points, the reference point and the input's."""
        raise NotImplementedError
