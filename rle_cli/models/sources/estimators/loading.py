"""A fitted estimator as a model."""

from functools import partial
from typing import Any

import pandas as pd
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted
from typing_extensions import override

from rle_cli.core import Schema
from rle_cli.errors import UsageError
from rle_cli.modalities.base import Feed
from rle_cli.modalities.table import TABLE
from rle_cli.modalities.text import TEXT
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.source import Request
from rle_cli.models.sources.estimators.booster_files import library_of
from rle_cli.models.sources.estimators.booster_heads import booster_head
from rle_cli.models.sources.estimators.catboost_codes import with_known_codes
from rle_cli.models.sources.estimators.fitted_columns import schema_of
from rle_cli.models.sources.estimators.head import Head, conventional_head
from rle_cli.models.sources.estimators.steps import predicting_steps
from rle_cli.models.sources.estimators.trees import TreeShap, is_sum_of_trees
from rle_cli.models.sources.functions import FunctionModel
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions


class EstimatorModel(FunctionModel):
    """Asks an estimator for its scores, and for the class that its own rule gives."""

    engine = "scikit-learn"
    is_fully_identified = False  # a file's hash covers neither the library's code nor the user's own

    def __init__(self, card: ModelCard, head: Head, feed: Feed, settings: LoadingOptions) -> None:
        super().__init__(card, partial(_scores, head, card.schema), feed, settings)
        self._decide = head.decide
        if card.schema.names is None and card.schema.count:
            message = "The model knows no column names, so the file's columns were taken in order."
            self.notices = (Notice("header", message),)

    @override
    def decide(self, inputs: Any) -> int | None:
        decide = self._decide
        if decide is None:
            return None
        return self._feed.call(lambda rows: decide(_as_fitted(rows, self.card.schema)), inputs)


def _scores(head: Head, schema: Schema, rows: Any) -> Any:
    return head.predict(_as_fitted(rows, schema))


def _as_fitted(rows: Any, schema: Schema) -> Any:
    """A batch in the form that the estimator was fitted on."""
    if not isinstance(rows, pd.DataFrame):
        return list(rows)  # a copy of the texts, which a step may clean in place
    if schema.names:
        return rows.set_axis(list(schema.names), axis=1)
    if not schema.count:
        return rows
    if any(isinstance(dtype, pd.CategoricalDtype) for dtype in rows.dtypes):  # which an array cannot hold
        return rows.set_axis(range(schema.count), axis=1)
    return rows.to_numpy(copy=True)  # pandas' own array is read-only


def wrap_estimator(estimator: Any, name: str, revision: str, request: Request) -> Model:
    """`name` and `revision` are for the model's card."""
    _check_can_predict(estimator, name)
    schema = schema_of(estimator)
    head = booster_head(estimator) or conventional_head(estimator, name)
    if library_of(estimator) == "catboost":
        head = with_known_codes(head, estimator)

    # A Pipeline that starts with a vectoriser takes strings and knows no columns.
    has_pipeline = any(isinstance(step, Pipeline) for step in predicting_steps(estimator))
    modality = request.choose(TEXT, TABLE) if has_pipeline and schema.count is None else TABLE

    preprocessing = {"features": schema.names and list(schema.names), "feature_count": schema.count}
    card = ModelCard(
        name, revision, modality.name, head.labels, head.scores, preprocessing, schema, head.default_target
    )
    model = EstimatorModel(card, head, modality.feed(request.settings, schema), request.settings)
    model.is_regressor = _is_regressor(estimator, head)
    if is_sum_of_trees(estimator, head.scores):
        model.tree_values = TreeShap(estimator, partial(_scores, head, schema))
    return model


def _is_regressor(estimator: Any, head: Head) -> bool:
    if library_of(estimator):
        return head.scores == "raw" and head.labels is None
    return hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)


def _check_can_predict(estimator: Any, name: str) -> None:
    if not hasattr(estimator, "predict"):
        raise UsageError(
            f"--model {name} holds a {type(estimator).__name__}, which cannot predict; save the fitted estimator or "
            "Pipeline itself"
        )
    if hasattr(estimator, "__sklearn_tags__") and not library_of(estimator):
        try:
            check_is_fitted(estimator)
        except NotFittedError as error:
            raise UsageError(f"--model {name} is not fitted; call fit before saving it") from error
