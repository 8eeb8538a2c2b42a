"""A result in a few lines."""

from rich.text import Text

from rle_cli.plaintext import printable
from rle_cli.results.record import Record
from rle_cli.results.wording import facts, no_pairs_text, pair_name, prediction_text, signed, strongest_parts
from rle_cli.run.events import Done

_SHOWN = 5
_PAIR_HEADINGS = {"adjacent": "top pairs, adjacent", "together": "top pairs, present together"}


def one_line(done: Done) -> Text:
    record = done.record
    parts = ", ".join(printable(record.parts[part], 20) for part in strongest_parts(record, 3)) or "no signal"
    return Text.assemble(
        (printable(record.input, 60), "bold"),
        f"  {prediction_text(record)}  top: {parts}",
        (" (reused)" * done.reused, "dim"),
    )


def in_full(done: Done) -> Text:
    record = done.record
    details = [*facts(record), f"unit: {record.scale}"] + ["reused"] * done.reused
    lines = [
        Text(printable(record.input, 200), "bold"),
        Text(f"  {prediction_text(record)}"),
        Text(f"  {' · '.join(details)}", "dim"),
    ]
    errors = record.stderr or [0.0] * len(record.parts)
    top = strongest_parts(record, _SHOWN)
    lines += _listing("top parts", [(_part_name(record, k), record.attributions[k], errors[k]) for k in top])
    for kind, heading in _PAIR_HEADINGS.items():
        pairs = [pair for pair in record.pairs if pair.kind == kind][:_SHOWN]
        lines += _listing(heading, [(pair_name(record, pair), pair.value, pair.stderr) for pair in pairs])
    if record.relations and not record.pairs:
        lines.append(Text(f"  {no_pairs_text(record)}"))
    if groups := [group for group in record.groups if len(group) > 2][:3]:
        names = (
            "{" + ", ".join(printable(record.parts[part], 20) for part in group[:10]) + ", …" * (len(group) > 10) + "}"
            for group in groups
        )
        lines.append(Text(f"  groups: {' '.join(names)}"))
    return Text("\n").join([*lines, Text(f"  files: {printable(str(done.folder))}")])


def _part_name(record: Record, part: int) -> str:
    value = f" = {printable(record.values[part], 16) or '(empty)'}" if record.values else ""
    return printable(record.parts[part], 40) + value


def _listing(heading: str, rows: list[tuple[str, float, float | None]]) -> list[Text]:
    width = max((len(name) for name, _, _ in rows), default=0)
    lines = [
        Text.assemble(
            f"    {name:<{width}}  ",
            (f"{signed(value):>8}", "red" if value > 0 else "blue"),
            (f" ± {signed(error)[1:]}" if error else "", "dim"),
        )
        for name, value, error in rows
    ]
    return [Text(f"  {heading}"), *lines] if lines else []
