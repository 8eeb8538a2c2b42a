"""A proxy: a stand-in for the model on every coalition, fitted to a sample of them, whose effects are known exactly.

The proxy is a Gaussian process. With signs s and t of +1 for present and −1 for masked, two scores have the covariance

    A(s) A(t) · [exp(−Σ rᵢ [sᵢ ≠ tᵢ]) + c [s = t]] + b Σ sᵢ tᵢ,    A(s) = exp(Σ gᵢ (sᵢ − s̄ᵢ)).

It is a product over parts, and so is its mean over the coalitions in which each part is present with chance p. The
effects that `estimators.effects` defines therefore take no further sampling. Products of up to three signs that stand
out from the process are added without a penalty, so that sums, rules and shallow trees are recovered exactly.

Read `fit.py` (the proxy), `kernel.py` (the covariance), `logistic.py` (a trend for probabilities), `cross_fitting.py`
(errors that hold on few samples) and `tuning.py`.
"""
