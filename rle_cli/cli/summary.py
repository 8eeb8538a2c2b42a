"""A result in a few lines."""

import textwrap
from collections.abc import Sequence

from rich.text import Text

from rle_cli.plaintext import ending, printable
from rle_cli.results.numbers import signed, value_and_error
from rle_cli.results.record import Record
from rle_cli.results.summary import leading_pairs, pair_text, shown_pairs
from rle_cli.results.wording import (
    facts,
    input_name,
    interaction_name,
    interactions_by_heading,
    prediction_text,
    strongest_parts,
)
from rle_cli.run.events import Done

_SHOWN, _LINE = 5, 100
_REGION_HEADINGS = {"together": "top pairs", "adjacent": "arrangement"}


def one_line(done: Done) -> Text:
    record = done.record
    top = (f"{printable(record.parts[k], 20)} {signed(record.attributions[k])}" for k in strongest_parts(record, 3))
    parts = ", ".join(top) or "no signal"
    pairs = leading_pairs(record) if record.regions else []
    return Text.assemble(
        (ending(input_name(record), 60), "bold"),
        f"  {prediction_text(record)}  top: {parts}" + "".join(f"; {pair_text(record, pair)}" for pair in pairs[:1]),
        (" (reused)" * done.reused, "dim"),
    )


def in_full(done: Done) -> Text:
    record = done.record
    details = [*facts(record), f"unit: {'log-probability' if record.answer else record.scale}"] + [
        "reused"
    ] * done.reused
    lines = [
        Text(printable(input_name(record), 200), "bold"),
        Text(f"  {prediction_text(record)}"),
        Text(f"  {' · '.join(details)}", "dim"),
    ]
    lines += [Text(f"  {line}") for line in textwrap.wrap(record.summary or "", _LINE)]
    lines += _regions(record) if record.regions else _parts(record)
    return Text("\n").join([*lines, Text(f"  files: {printable(str(done.folder))}")])


def _regions(record: Record) -> list[Text]:
    regions = [(f"{one.name} ({one.area:.0%} of the picture)", one.effect, one.stderr) for one in record.regions or ()]
    lines = _listing("regions, as lettered in the relations picture", regions)
    for kind, heading in _REGION_HEADINGS.items():
        pairs = [pair for pair in shown_pairs(record) if pair.kind == kind][:_SHOWN]
        lines += _listing(heading, [(pair_text(record, pair), pair.value, pair.stderr) for pair in pairs])
    return lines


def _parts(record: Record) -> list[Text]:
    errors, top = record.stderr or [0.0] * len(record.parts), strongest_parts(record, _SHOWN)
    lines = _listing("top parts", [(_part_name(record, k), record.attributions[k], errors[k]) for k in top])
    for heading, listed in interactions_by_heading(record).items():
        lines += _listing(heading, [(interaction_name(record, one), one.value, one.stderr) for one in listed[:_SHOWN]])
    for number, one in enumerate(record.answer_sentences or (), 1):
        part = one.attributions.index(max(one.attributions))
        row = _part_name(record, part), one.attributions[part], one.stderr[part] if one.stderr else None
        lines += _listing(f"sentence {number}, “{printable(one.text, 50)}”, rests most on", [row])
    edits = [
        (check.edit, " | ".join(check.field_texts.values()) if check.field_texts else check.text)
        for check in record.checks
        if check.text is not None
    ]
    lines += [Text(f"  checked ({edit}): “{printable(text, _LINE)}”") for edit, text in edits if len(text) < _LINE]
    if groups := [group for group in record.groups if len(group) > 2][:3]:
        names = (
            "{" + ", ".join(printable(record.parts[part], 20) for part in group[:10]) + ", …" * (len(group) > 10) + "}"
            for group in groups
        )
        lines.append(Text(f"  groups: {' '.join(names)}"))
    return lines


def _part_name(record: Record, part: int) -> str:
    value = f" = {printable(record.values[part], 16) or '(empty)'}" if record.values else ""
    field = f" ({printable(record.fields[part], 20)})" if record.fields and len(set(record.fields)) > 1 else ""
    return printable(record.parts[part], 70) + value + field


def _listing(heading: str, rows: Sequence[tuple[str, float, float | None]]) -> list[Text]:
    width, lines = max((len(name) for name, _, _ in rows), default=0), []
    for name, value, error in rows:
        shown, margin = value_and_error(value, error)
        coloured = f"{shown:>8}", "red" if value > 0 else "blue"
        lines.append(Text.assemble(f"    {name:<{width}}  ", coloured, (margin and f" ± {margin}", "dim")))
    return [Text(f"  {heading}"), *lines] if lines else []
