"""Estimators in scikit-learn's style, and boosted trees in any form."""

from rle_cli.models.base import Model
from rle_cli.models.cache import file_revision
from rle_cli.models.source import UNVERSIONED, Request, source
from rle_cli.models.sources.estimators.booster_files import native_library, read_native


def _claims(request: Request) -> bool:
    if request.live is not None:
        return not callable(request.live)
    if request.is_file(".joblib", ".pkl", ".pickle", ".sav"):
        return True
    path = request.path
    return path is not None and path.is_file() and native_library(path) is not None


@source(_claims)
def load(request: Request) -> Model:
    """A pickle, a booster's own file, or a Python caller's estimator."""
    # Imported here because they bring pandas and scikit-learn, which other sources do not need.
    from rle_cli.models.sources.estimators.loading import wrap_estimator
    from rle_cli.models.sources.estimators.pickles import read_pickle

    path = request.path
    if path is None:
        return wrap_estimator(request.live, request.name, UNVERSIONED, request)
    if native_library(path):
        return wrap_estimator(read_native(path), str(path), file_revision(path), request)
    estimator, notices = read_pickle(path)
    model = wrap_estimator(estimator, str(path), file_revision(path), request)
    model.notices += notices
    return model
