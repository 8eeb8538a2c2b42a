"""Finding the output that a user names."""

import re
from collections.abc import Sequence

from rle_cli.core.values import same_value
from rle_cli.errors import UsageError, did_you_mean

_MOST_LISTED = 12  # labels in a message


def find_class(wanted: str | int, labels: Sequence[str], option: str = "--target") -> int:
    """A class by its label, by one of a label's comma-separated names, by its value, or else by its index."""
    if isinstance(wanted, int):
        return wanted
    matches = _matching(wanted, labels)
    if len(matches) > 1:
        listed = "; ".join(f"{index} ({labels[index]})" for index in matches)
        raise UsageError(f"{option} {wanted!r} names several classes: {listed}. Give the index.")
    if matches:
        return matches[0]
    if wanted.strip().isdecimal() and int(wanted) < len(labels):
        return int(wanted)
    hint = _suggestions(wanted, labels)
    raise UsageError(f"{option} {wanted!r} is neither a label nor an index from 0 to {len(labels) - 1}.{hint}")


def _matching(wanted: str, labels: Sequence[str]) -> list[int]:
    """By the strictest rule that matches any."""
    for rule in (str.__eq__, _is_one_of_its_names, same_value):
        matches = [index for index, label in enumerate(labels) if rule(wanted, label)]
        if matches:
            return matches
    return []


def _is_one_of_its_names(wanted: str, label: str) -> bool:
    folded = label.casefold()
    return wanted.strip().casefold() in (folded, *folded.split(", "))


def _suggestions(wanted: str, labels: Sequence[str]) -> str:
    if len(labels) <= _MOST_LISTED:
        return f" The classes are: {', '.join(labels)}."
    names = list(dict.fromkeys(name for label in labels for name in label.split(", ")))
    anywhere = re.escape(wanted.strip())
    # A whole word first: "cat" should offer "tiger cat", not "catamaran".
    for pattern in (rf"\b{anywhere}\b", anywhere):
        containing = [name for name in names if re.search(pattern, name.replace("_", " "), re.IGNORECASE)]
        if containing:
            listed = ", ".join(map(repr, containing[:_MOST_LISTED]))
            if len(containing) > _MOST_LISTED:
                listed += f" and {len(containing) - _MOST_LISTED} more"
            return f" These labels contain it: {listed}."
    return did_you_mean(wanted, names)
