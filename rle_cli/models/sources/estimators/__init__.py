"""Estimators in scikit-learn's style, and boosted trees in any form."""

from rle_cli.models.base import Model
from rle_cli.models.cache import file_revision
from rle_cli.models.source import UNVERSIONED, Request, source
from rle_cli.models.sources.estimators import boosters


def _is_saved(request: Request) -> bool:
    path = request.path
    return request.is_file(".joblib", ".pkl", ".pickle", ".sav") or bool(
        path and path.is_file() and boosters.native_library(path)
    )


@source(lambda request: _is_saved(request) or not (request.live is None or callable(request.live)))
def load(request: Request) -> Model:
    import joblib

    from rle_cli.models.sources.estimators.loading import wrap_estimator

    if (path := request.path) is None:
        return wrap_estimator(request.live, request.name, UNVERSIONED, request)
    estimator = boosters.read_native(path) if boosters.native_library(path) else joblib.load(path)
    return wrap_estimator(estimator, str(path), file_revision(path), request)
