"""What a model relies on across a set of inputs: suspects from the explanations, then interventions that test them.

`auditor.py` takes the steps in this order:

- `survey.py` gathers the explanations by the features in them.
- `suspects.py` proposes the features that carry the predictions.
- `trials.py` plans the edits that test them, `experiment.py` has them made, and `interventions.py` makes them.
- `verdicts.py` turns their outcomes into findings, and `labels.py` sets the answers against the true labels.
- `fail_on.py` and `flip_limit.py` are the gates, --fail-on and --max-flip-rate.

`superseding.py` withdraws the verdict of an earlier audit when a new one starts.

Each kind of feature is a small class in `text.py`, `image.py` or `table.py`, beside the `Editor` of its modality.
The stored form is in `results/findings.py`.
"""
