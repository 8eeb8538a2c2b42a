"""The game of a sum of trees, solved from the trees themselves (interventional TreeSHAP; Lundberg et al., 2020).

A copy of the row has some parts from a reference. It reaches a leaf if a parts, on which only the row follows the
leaf's path, are present, and b parts, on which only the reference does, are masked. So a margin is a sum of *terms*:

    margin(S) = intercept + Σ value · [the a parts are in S] · [the b parts are not].

With each part present with chance p, a term has the mean value · pᵃ (1 − p)ᵇ. Shapley values and pairs are integrals of
its differences over p (`estimators.effects`), and so are beta functions.

A part may be read by many features, as a group or a one-hot category is. It is still decided once on a path, so its
value is its own Shapley value, and not a sum of its features' values.

`terms.py` finds the terms, and `sums.py` adds them up in four ways. Their loops are compiled by numba (`compiled.py`).
"""
