"""What `rle diff` says about two runs."""

from rle_cli.plaintext import markdown_table
from rle_cli.presentation.wording.numbers import counted

_ROWS_IN_MARKDOWN = 500  # a job summary holds 1 MB

Row = tuple[str, str, str]  # the input, the kind of change, and the change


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


def verdict_text(changed_inputs: int, matched: int, comparisons: int, notes: list[str]) -> str:
    """How many inputs changed, out of how much that was compared."""
    verdict = f"{counted(changed_inputs, 'input')} changed" if changed_inputs else "No change beyond sampling noise"
    counts = f"{matched:,} results matched, {comparisons:,} comparisons"
    return " ".join([f"{verdict} ({counts}).", *notes])


def changes_markdown(verdict: str, rows: list[Row]) -> str:
    """A section for a CI job's summary."""
    text = f"## rle diff\n\n{verdict}\n\n"
    if rows:
        text += markdown_table(("Input", "What", "Change"), rows[:_ROWS_IN_MARKDOWN])
    if len(rows) > _ROWS_IN_MARKDOWN:
        text += f"\nThe first {_ROWS_IN_MARKDOWN} of {len(rows):,} changes are listed.\n"
    return text
