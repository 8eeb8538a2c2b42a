"""The lasso, through scikit-learn."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit

from rle_cli.core import Array


def cross_validated_lasso(terms: sparse.csr_array, response: Array, folds: Array) -> tuple[Array, float]:
    """The (p,) coefficients of (m, p) terms at the penalty that does best on the (m,) folds, and its R² on them."""
    spread = response.std()
    # A shorter and coarser path of penalties than the library's own, for speed. A judgement.
    model = LassoCV(alphas=15, eps=1e-2, cv=PredefinedSplit(folds), tol=1e-3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(terms.astype(float).tocsc(), (response - response.mean()) / spread)
    held_out_errors = np.average(model.mse_path_, axis=1, weights=np.bincount(folds))
    return model.coef_ * spread, float(1 - held_out_errors.min())
