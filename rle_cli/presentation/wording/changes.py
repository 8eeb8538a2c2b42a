"""What `rle diff` says about two runs."""

from rle_cli.plaintext import ending, markdown_table, markdown_text
from rle_cli.presentation.wording.numbers import signed

_ROWS_IN_MARKDOWN = 500  # a job summary holds 1 MB
_MOST_NAMES = 4
_NEXT_TO_NOTHING = 0.005  # of the larger effect, whose two digits would not show it

NO_CAUSES_TESTED = (
    "--only causes has nothing to compare: the two runs share no input whose effects can be set against each other. "
    "Explain or audit the same inputs with the same method and options in both."
)

Row = tuple[str, str, str]  # the input, the kind of change, and the change
CauseLines = tuple[str, str]  # a headline, and the details under it


def tagged_name(name: str, row_id: str | None, column: str | None) -> str:
    """Such as "reviews.csv#3 (id 17, column text)"."""
    tags = []
    if row_id is not None:
        tags.append(f"id {row_id}")
    if column:
        tags.append(f"column {column}")
    if not tags:
        return name
    return f"{name} ({', '.join(tags)})"


def effects_text(old: float, new: float, not_found: str | None, either_way: bool) -> str:
    """Such as "0 before, +6 now". `not_found` names the side whose number is only a bound."""
    largest = max(abs(old), abs(new))
    before = _effect_text(old, largest, either_way)
    after = _effect_text(new, largest, either_way)
    if not_found == "old":
        return f"not found before, {after} now"
    if not_found == "new":
        return f"{before} before, not found now"
    return f"{before} before, {after} now"


def flips_text(old: float | None, new: float | None) -> str | None:
    """Such as "flipped 80%, now 0%"."""
    if old is not None and new is not None:
        return f"flipped {old:.0%}, now {new:.0%}"
    if old is not None:
        return f"flipped {old:.0%} before"
    if new is not None:
        return f"flips {new:.0%} now"
    return None


def some_names(names: list[str]) -> str:
    """The first few, and how many more there are."""
    text = ", ".join(ending(name, 60) for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        text += f" and {len(names) - _MOST_NAMES:,} more"
    return text


def changes_markdown(verdict: str, causes: list[CauseLines], rows: list[Row]) -> str:
    """A section for a CI job's summary."""
    text = f"## rle diff\n\n{markdown_text(verdict)}\n\n"
    if causes:
        text += "".join(f"- **{markdown_text(headline)}**. {markdown_text(details)}\n" for headline, details in causes)
        text += "\n"
    if rows:
        text += markdown_table(("Input", "What", "Change"), rows[:_ROWS_IN_MARKDOWN])
    if len(rows) > _ROWS_IN_MARKDOWN:
        text += f"\nThe first {_ROWS_IN_MARKDOWN} of {len(rows):,} changes are listed.\n"
    return text


def _effect_text(effect: float, largest: float, either_way: bool) -> str:
    if abs(effect) < _NEXT_TO_NOTHING * largest:
        return "0"
    if either_way:
        return signed(effect).replace("+", "±").replace("−", "∓")
    return signed(effect)
