"""What a fitted estimator knows about its columns, found by following each one through its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.models.sources.estimators.booster_columns import booster_schema
from rle_cli.models.sources.estimators.booster_files import library_of
from rle_cli.models.sources.estimators.steps import wrapped_estimators

# For each column that reaches a step, its position in the user's table; None for a derived one.
Origins = list[int | None]
Names = tuple[str, ...]


def schema_of(estimator: Any) -> Schema:
    """The columns that the estimator was fitted on, as far as it records them."""
    names, count = _inputs(estimator)
    if count is None:
        return Schema()
    tracer = _Tracer(names)
    tracer.follow(estimator, list(range(count)))
    return Schema(names, count, tracer.columns, tuple(tracer.unplaced))


def _inputs(step: Any) -> tuple[Names | None, int | None]:
    """The names and the number of the columns that a step was fitted on."""
    if library_of(step):
        schema = booster_schema(step)
        return schema.names, schema.count
    names = getattr(step, "feature_names_in_", None)
    if names is not None:
        return _as_in_training(tuple(map(str, names)), step), len(names)

    if isinstance(step, Pipeline):  # its first step may be the user's own, which records nothing
        inner = [inner_step for _, inner_step in step.steps if not _passes_through(inner_step)]
    else:
        inner = wrapped_estimators(step)
    inner_names, inner_count = _inputs(inner[0]) if inner else (None, None)
    count = getattr(step, "n_features_in_", None)
    if count and count != inner_count:
        return None, int(count)
    return inner_names, inner_count


def _as_in_training(names: Names, step: Any) -> Names:
    """An ensemble may take its names from LightGBM, which puts _ for a space. Its other members need the true ones."""
    members = [step[0]] if isinstance(step, Pipeline) else wrapped_estimators(step)
    for member in members:
        member_names = tuple(map(str, getattr(member, "feature_names_in_", ())))
        member_names = _as_in_training(member_names, member)
        if member_names != names and tuple(name.replace(" ", "_") for name in member_names) == names:
            return member_names
    return names


def _passes_through(step: Any) -> bool:
    return step is None or isinstance(step, str) or (isinstance(step, FunctionTransformer) and step.func is None)


@dataclass
class _Tracer:
    """Gathers what each step knows, under the position that its column has in the user's table."""

    names: Names | None
    columns: dict[int, Column] = field(default_factory=dict)
    unplaced: list[Unplaced] = field(default_factory=list)
    certain: bool = True  # False behind code that cannot be seen into

    def follow(self, step: Any, origins: Origins | None) -> Origins | None:
        """Note what `step` knows, and return the origins of its output; None if they cannot be told."""
        if _passes_through(step):
            return origins
        if isinstance(step, CountVectorizer | HashingVectorizer):
            self._note(origins or [], {0: Column("text")})
            return None
        if isinstance(step, Pipeline):
            for _, inner in step.steps:
                origins = self.follow(inner, origins)
            return origins
        names, count = _inputs(step)
        if origins is None or count not in (None, len(origins)):
            self._follow_by_name(step, names)
            return None
        if isinstance(step, ColumnTransformer):
            return self._follow_branches(step, origins)
        if isinstance(step, SimpleImputer):
            return self._follow_imputer(step, origins)
        self._note_step(step, origins)
        return None

    def _follow_by_name(self, step: Any, names: Names | None) -> None:
        """Code that cannot be seen into lies before this step. A column that has kept its name may be unchanged."""
        if names and self.names:
            positions = {name: position for position, name in enumerate(self.names)}
            replace(self, certain=False).follow(step, [positions.get(name) for name in names])

    def _follow_branches(self, step: ColumnTransformer, origins: Origins) -> Origins:
        output: Origins = []
        for name, branch, _ in step.transformers_:
            span = step.output_indices_[name]
            n_outputs = span.stop - span.start
            if not n_outputs:
                continue
            branch_output = self.follow(branch, [origins[k] for k in step._transformer_to_input_indices[name]])
            if branch_output is None or len(branch_output) != n_outputs:
                branch_output = [None] * n_outputs
            output += branch_output
        return output

    def _follow_imputer(self, step: SimpleImputer, origins: Origins) -> Origins:
        if step.strategy in ("mean", "median"):
            self._note_numbers(origins)
        # It drops the columns that were empty in training, and may add indicators of missing values.
        kept = [
            origin for origin, fill in zip(origins, step.statistics_, strict=True) if fill is None or pd.notna(fill)
        ]
        n_indicators = len(step.get_feature_names_out()) - len(kept)
        return kept + [None] * n_indicators

    def _note_step(self, step: Any, origins: Origins) -> None:
        """For a step whose output has none of the columns as they were."""
        if library_of(step):
            self._note_booster(booster_schema(step), origins)
        elif isinstance(getattr(step, "categories_", None), list):
            encoded = [Column("category", _category_values(categories)) for categories in step.categories_]
            self._note(origins, dict(enumerate(encoded)))
        elif inner_steps := _inner_steps(step):
            for inner in inner_steps:
                self.follow(inner, origins)
        elif type(step).__module__.startswith("sklearn.") and _takes_only_numbers(step):
            self._note_numbers(origins)

    def _note_booster(self, schema: Schema, origins: Origins) -> None:
        self._note(origins, schema.columns)
        in_table = []
        for unplaced in schema.unplaced:
            candidates = {}
            for position, is_categorical in unplaced.candidates.items():
                origin = origins[position]
                if origin is not None:
                    candidates[origin] = is_categorical
            in_table.append(Unplaced(unplaced.categories, candidates))
        if self.certain and not self.unplaced and all(unplaced.candidates for unplaced in in_table):
            self.unplaced += in_table

    def _note_numbers(self, origins: Origins) -> None:
        self._note(origins, dict.fromkeys(range(len(origins)), Column("number")))

    def _note(self, origins: Origins, columns: dict[int, Column]) -> None:
        """`columns` is keyed by position in the step's own input."""
        for position, column in columns.items():
            origin = origins[position] if position < len(origins) else None
            if origin is None:
                continue
            earlier = self.columns.get(origin)
            if earlier and earlier.categories and column.categories:  # each fold of a calibrator saw its own
                column = replace(column, categories=tuple(dict.fromkeys(earlier.categories + column.categories)))
            elif earlier and (column.kind == "number" or (earlier.certain and not self.certain)):
                continue
            self.columns[origin] = replace(column, certain=self.certain)


def _inner_steps(step: Any) -> Sequence[Any]:
    """The steps that get this one's input as it is."""
    if isinstance(step, FeatureUnion):
        return [inner for _, inner in step.transformer_list]
    if getattr(step, "_preprocessor", None) is not None:  # histogram boosting's own encoder
        return [step._preprocessor]
    return wrapped_estimators(step)


def _takes_only_numbers(step: Any) -> bool:
    tags = get_tags(step)
    return not (tags.no_validation or tags.input_tags.string or tags.input_tags.dict)


def _category_values(categories: Any) -> tuple[Any, ...]:
    if categories.dtype.kind == "M":
        categories = categories.astype("datetime64[us]")  # tolist would turn nanosecond dates into integers
    return tuple(np.asarray(categories).tolist())
