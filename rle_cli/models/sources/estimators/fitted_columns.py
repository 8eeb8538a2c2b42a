"""What a fitted estimator knows about its columns, found by following each one through its steps."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.models.sources.estimators import boosters

# Where searches, calibrators, ensembles and other wrappers keep what they have fitted.
_WRAPPED = ("best_estimator_", "calibrated_classifiers_", "estimators_", "regressor_", "estimator_", "estimator")

# For each column that reaches a step, its position in the user's table; None for a derived one.
Origins = list[int | None]


def schema_of(estimator: Any) -> Schema:
    names, count = _inputs(estimator)
    if count is None:
        return Schema()
    tracer = _Tracer(names, {}, [])
    tracer.follow(estimator, list(range(count)))
    return Schema(names, count, tracer.columns, tuple(tracer.unplaced))


def wrapped_estimators(estimator: Any) -> list[Any]:
    found = next((vars(estimator)[name] for name in _WRAPPED if name in getattr(estimator, "__dict__", ())), None)
    return [] if found is None else list(found) if isinstance(found, list | tuple) else [found]


def _inputs(step: Any) -> tuple[tuple[str, ...] | None, int | None]:
    """The names and the number of the columns that a step was fitted on."""
    if boosters.library_of(step):
        schema = boosters.schema_of(step)
        return schema.names, schema.count
    names, count = getattr(step, "feature_names_in_", None), getattr(step, "n_features_in_", None)
    if names is not None:
        return tuple(map(str, names)), len(names)
    if isinstance(step, Pipeline):  # its first step may be the user's own, which records nothing
        first = next((inner for _, inner in step.steps if not _passes_through(inner)), None)
    else:
        first = next(iter(wrapped_estimators(step)), None)
    inner_names, inner_count = (None, None) if first is None else _inputs(first)
    return (inner_names, inner_count) if not count or count == inner_count else (None, int(count))


def _passes_through(step: Any) -> bool:
    return step is None or isinstance(step, str) or (isinstance(step, FunctionTransformer) and step.func is None)


@dataclass
class _Tracer:
    names: tuple[str, ...] | None
    columns: dict[int, Column]
    unplaced: list[Unplaced]
    certain: bool = True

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
            # Code that cannot be seen into lies before this step. A column that has kept its name may be unchanged.
            if names and self.names:
                by_name = [self.names.index(name) if name in self.names else None for name in names]
                replace(self, certain=False).follow(step, by_name)
            return None
        return self._follow_fitted(step, origins)

    def _follow_fitted(self, step: Any, origins: Origins) -> Origins | None:
        if boosters.library_of(step):
            self._note_booster(boosters.schema_of(step), origins)
        elif isinstance(step, ColumnTransformer):
            return self._follow_branches(step, origins)
        elif isinstance(step, SimpleImputer):
            if step.strategy in ("mean", "median"):
                self._note(origins, dict.fromkeys(range(len(origins)), Column("number")))
            kept = [origin for origin, fill in zip(origins, step.statistics_, strict=True) if fill == fill]
            return kept + [None] * (len(step.get_feature_names_out()) - len(kept))
        elif isinstance(getattr(step, "categories_", None), list):
            self._note(origins, {k: Column("category", _values(own)) for k, own in enumerate(step.categories_)})
        elif isinstance(step, FeatureUnion):
            for _, inner in step.transformer_list:
                self.follow(inner, origins)
        elif getattr(step, "_preprocessor", None) is not None:  # histogram boosting's own encoder
            self.follow(step._preprocessor, origins)
        elif inner := wrapped_estimators(step):
            for estimator in inner:
                self.follow(estimator, origins)
        elif type(step).__module__.startswith("sklearn.") and _takes_only_numbers(step):
            self._note(origins, dict.fromkeys(range(len(origins)), Column("number")))
        return None

    def _follow_branches(self, step: ColumnTransformer, origins: Origins) -> Origins:
        output: Origins = []
        for name, branch, _ in step.transformers_:
            span = step.output_indices_[name]
            if size := span.stop - span.start:
                found = self.follow(branch, [origins[k] for k in step._transformer_to_input_indices[name]])
                output += found if found and len(found) == size else [None] * size
        return output

    def _note_booster(self, schema: Schema, origins: Origins) -> None:
        self._note(origins, schema.columns)
        placed = [
            Unplaced(own.categories, {at: sure for k, sure in own.candidates.items() if (at := origins[k]) is not None})
            for own in schema.unplaced
        ]
        if self.certain and not self.unplaced and all(own.candidates for own in placed):
            self.unplaced += placed

    def _note(self, origins: Origins, columns: dict[int, Column]) -> None:
        for position, column in columns.items():
            if position >= len(origins) or (origin := origins[position]) is None:
                continue
            earlier = self.columns.get(origin)
            if earlier and earlier.categories and column.categories:  # each fold of a calibrator saw its own
                column = replace(column, categories=tuple(dict.fromkeys(earlier.categories + column.categories)))
            elif earlier and (earlier.certain > self.certain or column.kind == "number"):
                continue
            self.columns[origin] = replace(column, certain=self.certain)


def _takes_only_numbers(step: Any) -> bool:
    tags = get_tags(step)
    return not (tags.no_validation or tags.input_tags.string or tags.input_tags.dict)


def _values(categories: Any) -> tuple[Any, ...]:
    # tolist would turn nanosecond dates into integers.
    return tuple(
        categories.astype("datetime64[us]").tolist()
        if categories.dtype.kind == "M"
        else np.asarray(categories).tolist()
    )
