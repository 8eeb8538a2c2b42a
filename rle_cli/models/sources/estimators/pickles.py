"""Estimators saved by joblib or pickle."""

import sys
import warnings
from pathlib import Path
from typing import Any

import joblib
from sklearn.exceptions import InconsistentVersionWarning

from rle_cli.errors import UsageError, cause
from rle_cli.notices import Notice


def read_pickle(path: Path) -> tuple[Any, tuple[Notice, ...]]:
    """The saved object, and a warning if another version of scikit-learn saved it."""
    # A pickle names the user's own classes by module, and the script that saved it found those in its own folder.
    # Last on the path, they cannot hide an installed package.
    for folder in (path.resolve().parent, Path.cwd()):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InconsistentVersionWarning)
        estimator = _load(path)

    notices = []
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            notices.append(_version_notice(warning.message))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    return estimator, tuple(dict.fromkeys(notices))


def _load(path: Path) -> Any:
    try:
        return joblib.load(path)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"--model {path} cannot be loaded: it needs the package {error.name!r}, which is not installed here; "
            "install it or, if it is a module of your own, put it beside the model"
        ) from error
    except AttributeError as error:
        if "'__main__'" not in str(error):
            raise
        raise UsageError(
            f"--model {path} cannot be loaded: it uses code from the script or notebook that saved it; move that "
            f"code to a module beside the model, import it from there, and save the model again ({cause(error)})"
        ) from error


def _version_notice(warning: InconsistentVersionWarning) -> Notice:
    saved_by = warning.original_sklearn_version
    return Notice(
        "model-version",
        f"The model was saved by scikit-learn {saved_by} and runs in {warning.current_sklearn_version}, where it may "
        f"answer otherwise. Install scikit-learn {saved_by}, or fit it again.",
    )
