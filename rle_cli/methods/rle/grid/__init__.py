"""Shuffles of a picture's grid: each patch's own effect, and what it adds that two patches are adjacent.

Each sample draws a rate from 0 to 1 and refills slots with random patches at that rate, so the samples run from the
picture itself to a full shuffle. A *surrogate* is fitted to their scores by ridge regression:

    score ≈ g( Σᵢ own terms of patch i + Σᵢⱼ aᵢⱼ [i is beside j] ).

The rising link g takes up the model's saturation, which would otherwise look like pairs. With oᵢ the own effect,

    attributionᵢ = oᵢ + ½ Σⱼ aᵢⱼ,  over the neighbours j that i has in the picture.

There are too many pairs for each to have a term. So every pair is estimated from the surrogate's residuals by an
instrumental variable, and is then shrunk toward zero unless it stands out.

Read `steps.py`, `terms.py`, `surrogate.py`, `instruments.py` and `shrinkage.py`; `tuning.py` has the values.
"""
