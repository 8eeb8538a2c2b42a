"""Explanation methods: plain functions from a `Game` to one `Estimate` for each target.

- `rle/`: Relational Local Explanations, the default for pictures and texts, and the paper's own algorithm.
- `shapley/`: ime, which gives Shapley values and their pairwise interactions.
- `gradients/` and `peers/`: other packages' methods, to compare with.
- `checks/`: real edits that test an explanation, which rle and ime share.
- `registry.py`: what the rest of rle knows about a method.

They are put together from `rle_cli.estimators`, which also defines the words that they use.
"""
