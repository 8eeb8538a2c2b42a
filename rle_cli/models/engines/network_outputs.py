"""Finding the scores among a network's outputs."""

from collections.abc import Mapping, Sequence

from rle_cli.errors import UsageError
from rle_cli.notices import Notice


def choose_output(shapes: Mapping[str, Sequence[int]], wanted: str | None) -> tuple[str, tuple[Notice, ...]]:
    """The name of the output with the scores, and a notice if that was a choice.

    `shapes` gives each output's shape for one picture, in order. `wanted` is --output: a name or a position.
    """
    listed = ", ".join(f"{name} {tuple(shape)}" for name, shape in shapes.items())
    sizes = {name: max(shape, default=1) for name, shape in shapes.items() if _is_row(shape)}
    if wanted is not None:
        name = wanted
        if wanted not in shapes:
            by_position = {str(position): name for position, name in enumerate(shapes)}
            name = by_position.get(wanted, wanted)
        if name not in sizes:
            raise UsageError(f"--output {wanted!r} is no row of scores; the model returns {listed}")
        return name, ()
    if not sizes:
        raise UsageError(f"the model returns {listed or 'no tensor'}, not one row of scores for each picture")
    if "logits" in sizes:
        return "logits", ()
    first, *others = sizes
    if not others:
        return first, ()
    # Scores followed by a wider embedding is the usual way to return both.
    if all(sizes[first] < sizes[other] for other in others):
        message = f"The model returns {listed}; the first was taken as its scores. --output chooses another."
        return first, (Notice("output-choice", message),)
    raise UsageError(f"the model returns {listed}; say which holds the scores with --output")


def _is_row(shape: Sequence[int]) -> bool:
    """Scores have at most one axis that is longer than 1; a feature map or a mask has more."""
    long_axes = [length for length in shape if length > 1]
    return len(long_axes) <= 1
