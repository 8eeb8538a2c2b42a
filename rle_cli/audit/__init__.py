"""What a model relies on across a set of inputs: cheap edits propose suspects, and other edits test them.

`auditor.py` takes the steps in this order:

- `survey.py` asks the model about each input, and `labels.py` sets the answers against the true labels.
- `screening.py` tries each candidate on a few inputs. `texts/`, `pictures/` and `tables/` say what the candidates are.
- `suspects.py` plans each suspect's test, `confirming.py` has it made, and `verdicts.py` judges and ranks.
- `named.py` tests what the user names, and `retest.py` the findings of an earlier audit.
- `fail_on.py` and `flip_limit.py` are the gates, --fail-on and --max-flip-rate.
- `recording.py` makes the findings, and `examples.py` has the inputs that they show explained.

What can be taken out of an input or put into one is a `Cue` (`cues.py`). `experiment.py` makes such edits and
`scoring.py` scores them for every class. `caller.py` sends each to the model once, and keeps it in a `journal.py`.

`superseding.py` withdraws the verdict of an earlier audit when a new one starts. The stored form is in
`results/findings.py`.
"""
