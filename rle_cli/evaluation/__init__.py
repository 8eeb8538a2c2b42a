"""`rle evaluate`: how well each method's explanation predicts what edits of the input do to the model.

The measures are plain functions of a scorer, which takes (m, n) layouts to one target's (m,) scores:

- `curves.py`: IROF, insertion and the top-k drops, which edit the parts in the order of their attributions.
- `lds.py`: the linear datamodeling score, on random deletions.
- `pair_prediction.py`: a matrix's strongest pairs against their measured effects.
- `confirmation.py`: whether the interactions that were shown keep their sign when they are measured again.

`scoring.py` applies them to one result. `scores.py` is what is stored of that, and `summary.py` compares the methods
over all inputs. `tuning.py` has the measures' values. `running.py` runs the command, and `files.py` writes
its tables and pictures.
"""
