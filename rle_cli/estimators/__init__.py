"""The statistics that methods are put together from. Nothing here knows a modality or a model.

The words:

- A *game* gives each layout of an input's n parts a *score*, one for each *target*.
- A *coalition* is the parts that are present, as a row of n booleans. The others are *masked*: deleted, or
  filled from a *reference*. The score with every part masked is the *baseline*.
- An *effect* is a mean difference of scores: of one part (its attribution), or of several (an interaction).

Shapes use m for samples, n for parts, and r for the effects that are asked for.

The files:

- `effects`: which mean of a difference is estimated.
- `coalitions`: drawing coalitions. `streams`: the named random streams that every draw comes from.
- `enumeration`: exact effects, from every coalition.
- `regression/`: least squares, ridge, lasso and a monotone link. `kriging`: Gaussian-process regression.
- `proxy/`: effects from a sample of coalitions, read off a Gaussian process.
- `trees/`: effects of a sum of trees, from the trees themselves.
- `stopping`: the rule by which sampling ends early.
- `remeasuring`: measuring one interaction again by direct edits.
- `one_thread`: keeps a fit's last digits the same on any number of cores.
"""
