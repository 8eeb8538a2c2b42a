"""What a model knows about the columns of a table."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Column:
    """What one column held in training."""

    kind: Literal["number", "text", "category", "date"]
    categories: tuple[Any, ...] | None = None  # as they were in training, missing values included
    categorical_dtype: bool = False  # whether the model wants a pandas Categorical
    # False where code that rle cannot see into lies between the table and the step that knows this.
    certain: bool = True
    source: Literal["model", "background"] = "model"  # of the categories


@dataclass(frozen=True)
class Unplaced:
    """Categories whose column the model did not record. LightGBM keeps only their order."""

    categories: tuple[Any, ...]
    candidates: dict[int, bool]  # each column that could be theirs, and whether it is known to be categorical


@dataclass(frozen=True)
class Schema:
    """Columns are keyed by position, as not every model knows their names."""

    names: tuple[str, ...] | None = None
    count: int | None = None
    columns: dict[int, Column] = field(default_factory=dict)
    unplaced: tuple[Unplaced, ...] = ()
