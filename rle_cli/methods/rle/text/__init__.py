"""rle on a text: deletions for what words add, alone and together, and shuffles for what their order adds.

A word's attribution is the mean of f(with it) − f(without it), over texts that keep each other word with a chance p,
for p uniform from 0.3 to 1. Two words' `together` effect is the same mean of f(both) − f(one) − f(other) + f(neither).
Shapley values have p from 0. Starting at 0.3 is a judgement, which gives more weight to texts that are near the input.

1. *Deletions.* Random coalitions of words are scored, and the effects are read off a proxy (`estimators.proxy`).
2. *Direct edits.* The strongest interactions are tried on the whole text. One is shown only if its sign holds there.
3. *Shuffles.* The text is cut into pieces that are put in a random order. Regressing those scores on "word i stands
   directly before word j" gives the `adjacent` and `directed` effects.
4. *Checks* (`methods.checks`): the fewest words that change or keep the model's answer.

Read `steps.py`, `deletions.py`, `order.py` and `fit.py`. Then `budget.py` and `progress.py` say how many calls each
step gets, `prompt_design.py` picks cheap deletions for a language model, and `tuning.py` has the values.
"""
