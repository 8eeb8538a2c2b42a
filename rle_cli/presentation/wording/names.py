"""The names of an input, its parts and its regions, and the joints between them."""

from collections.abc import Sequence

from rle_cli.core.sections import Members
from rle_cli.plaintext import printable
from rle_cli.results.explanation import Explanation


def input_name(explanation: Explanation) -> str:
    """With its id first, if it has one."""
    explained = explanation.input
    if explained.id is None:
        return explained.name
    return f"{explained.id} ({explained.name})"


def part_name(explanation: Explanation, part: int) -> str:
    """A part in a list: with its cell if it is a column, and with its field if there are several."""
    name = printable(explanation.parts[part], 70)
    if explanation.row:
        name += f" = {printable(explanation.row.values[part], 16) or '(empty)'}"
    return name + _field_note(explanation, part)


def member_names(explanation: Explanation, of: Members, members: Sequence[int]) -> list[str]:
    """Parts or regions in a sentence."""
    if of == "regions" and explanation.regions:
        names = [printable(explanation.regions.items[member].name, 10) for member in members]
        return ["the rest" if name == "rest" else name for name in names]
    return [f"“{printable(explanation.parts[part], 30)}”{_field_note(explanation, part)}" for part in members]


def parts_noun(explanation: Explanation) -> str:
    """What the things that a check takes out are called, in the plural."""
    if explanation.row:
        return "columns"
    if explanation.text and not any(" " in part for part in explanation.parts):
        return "words"
    if explanation.input.geometry.kind == "grid":
        return "regions"
    return "parts"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def capitalised(text: str) -> str:
    """With its first letter in upper case, and the others as they are."""
    return text[0].upper() + text[1:]


def sentence(clause: str) -> str:
    """With a capital and a full stop."""
    return f"{capitalised(clause)}."


def _field_note(explanation: Explanation, part: int) -> str:
    fields = explanation.part_fields
    if len(set(fields)) < 2:
        return ""
    return f" ({printable(fields[part], 20)})"
