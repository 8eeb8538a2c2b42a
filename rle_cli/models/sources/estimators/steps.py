"""Looking inside Pipelines, searches and other estimators that wrap another."""

from collections.abc import Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

# Where searches, calibrators, ensembles and other wrappers keep what they have fitted.
_WRAPPED = ("best_estimator_", "calibrated_classifiers_", "estimators_", "regressor_", "estimator_", "estimator")
_MOST_MEMBERS = 20  # of an ensemble; a forest's hundreds of trees are all alike


def wrapped_estimators(estimator: Any) -> list[Any]:
    """The estimators that a wrapper or an ensemble holds."""
    attributes = getattr(estimator, "__dict__", {})
    wrapped = next((attributes[name] for name in _WRAPPED if name in attributes), None)
    if wrapped is None:
        return []
    if isinstance(wrapped, list | tuple):
        return list(wrapped)
    return [wrapped]


def predicting_steps(estimator: Any) -> Iterator[Any]:
    """The estimator, and those inside it that make its predictions."""
    yield estimator
    inner = [estimator[-1]] if isinstance(estimator, Pipeline) else wrapped_estimators(estimator)[:_MOST_MEMBERS]
    for step in inner:
        yield from predicting_steps(step)


def final_step(estimator: Any) -> Any:
    """The step whose outputs the estimator passes on unchanged, or else the estimator itself."""
    return chained_steps(estimator)[-1]


def chained_steps(estimator: Any) -> list[Any]:
    """The steps that transform a row at prediction, in their order, and then the final step."""
    if isinstance(estimator, Pipeline):
        # "passthrough" has no `transform`, and nor has a sampler, which only acts in training.
        transformers = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
        return [*transformers, *chained_steps(estimator[-1])]
    if isinstance(estimator, FrozenEstimator):
        return chained_steps(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return chained_steps(estimator.best_estimator_)
    return [estimator]
