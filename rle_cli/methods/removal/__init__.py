"""Effects and interactions under removal, from the scores of some sets of parts. docs/methods.md has the formulas."""
