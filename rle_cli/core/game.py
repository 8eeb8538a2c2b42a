"""What a method is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from rle_cli.core.arrays import Array
from rle_cli.core.checks import Prediction
from rle_cli.core.example import Content
from rle_cli.core.geometry import Geometry, Grid

Ask = Callable[[Array], Array]  # (m, n) layouts -> (m, targets) scores
# A batch of one input, or None for the untouched one -> an answer a target; none if the model has no classes.
Predict = Callable[[Any], list[Prediction]]
# A torch function from points to scores, the point with no part present, and the input's.
GradientPath = tuple[Callable[[Any], Any], Any, Any]


@dataclass(frozen=True)
class Canvas:
    """A picture that a method may cut in its own way."""

    picture: Array  # (H, W, 3) uint8
    grid: Grid
    # ((H, W) slots, (f, H, W, 3) references) -> a way to ask about layouts of that cut
    asker: Callable[[Array, Array], Ask]
    score: Callable[[Array], Array]  # (m, H, W, 3) -> (m, targets)
    answer: Predict


@dataclass(frozen=True)
class Game:
    """All that a black-box method knows: the slots, a budget, and a way to ask."""

    ask: Ask
    geometry: Geometry
    budget: int  # with one call for the untouched input, which has been made
    seed: int = 0
    references: int = 1
    tolerance: float | None = None
    runs: int = 1
    canvas: Canvas | None = None
    refine: float = 0.0  # the share of the budget for the canvas
    noise: Array | None = None  # (targets,) a random model's standard deviation
    # (n,) which parts stay in a real edit, or None for all -> an answer a target; None where rle makes no such edits
    attempt: Predict | None = None
    # Whether it is a prompt: calls are dear, and cheaper the more of their beginning they share with another.
    is_prompt: bool = False
    # references -> (outputs, n) Shapley values of the model's trees by a library, for a model that is only trees
    tree_values: Callable[[Array], Array] | None = None

    @property
    def n(self) -> int:
        return self.geometry.n

    @property
    def settles(self) -> bool:
        """Whether a method may stop by a rule of its own; a tolerance of 0 asks for the whole budget."""
        return self.tolerance != 0


@dataclass(frozen=True)
class WholeInput(Generic[Content]):
    """What other packages' methods need: the whole input and the model's own functions."""

    original: Content
    places: Array  # of the parts: each pixel's patch, or each word's start and end
    score: Callable[[Sequence[Content] | Array], Array]  # -> (m, targets)
    path: Callable[[], GradientPath]
    targets: int
    budget: int
    seed: int
    steps: int = 50
    tokenizer: Callable[[], Any] = lambda: None
