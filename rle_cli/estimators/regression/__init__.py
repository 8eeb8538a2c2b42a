"""The regression toolkit. Each fit takes (m, p) terms and an (m,) response, and knows nothing of what they mean.

- `least_squares`: no penalty, for few terms. Errors by HC2.
- `ridge`: many terms, with penalties that the data set. Errors by the jackknife.
- `bayesian`: a normal prior on the terms, whose variance and noise the data set. Errors from the posterior.
- `lasso`: many terms of which few count, with a cross-validated penalty.
- `selection`: picks the few of many terms that stand out.
- `link`: a rising curve from a linear predictor to the response.

A *left-out* prediction or residual is a sample's own from the fit without it. All are in closed form.
"""
