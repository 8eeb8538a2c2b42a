"""Finding the scores among a network's outputs."""

from collections.abc import Mapping, Sequence

from rle_cli.errors import UsageError
from rle_cli.notices import Notice


def choose_output(shapes: Mapping[str, Sequence[int]], wanted: str | None) -> tuple[str, tuple[Notice, ...]]:
    """The name of the output with the scores, and a notice if that was a choice.
    `shapes` gives each output's shape for one picture, in order."""
    names = list(shapes)
    listed = ", ".join(f"{name} {tuple(shape)}" for name, shape in shapes.items())
    # Scores have at most one axis that is longer than 1; a feature map or a mask has more.
    sizes = {name: max(shape, default=1) for name, shape in shapes.items() if sum(side > 1 for side in shape) <= 1}
    if wanted is not None:
        name = names[int(wanted)] if wanted not in names and wanted in map(str, range(len(names))) else wanted
        if name not in sizes:
            raise UsageError(f"--output {wanted!r} is no row of scores; the model returns {listed}")
        return name, ()
    if not sizes:
        raise UsageError(f"the model returns {listed or 'no tensor'}, not one row of scores for each picture")
    first, *others = ["logits"] if "logits" in sizes else sizes
    if not others:
        return first, ()
    # Scores followed by a wider embedding is the usual way to return both.
    if all(sizes[first] < sizes[other] for other in others):
        message = f"The model returns {listed}; the first was taken as its scores. --output chooses another."
        return first, (Notice("output-choice", message),)
    raise UsageError(f"the model returns {listed}; say which holds the scores with --output")
