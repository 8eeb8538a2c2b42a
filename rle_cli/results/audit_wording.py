"""An audit in words, alike in the terminal, the Markdown summary and the report."""

from collections.abc import Callable
from typing import Any

from rle_cli.plaintext import markdown_table, markdown_text, printable
from rle_cli.results.findings import Audit, Confusion, Finding
from rle_cli.results.numbers import counted, with_error

CAVEAT = "These are what the model relies on. Whether it should is for you to say."
_MOST_CLASSES = 20
Table = tuple[list[str], list[list[str]]]


def class_text(label: str) -> str:
    return f"class {label}" if label.isdecimal() else printable(label, 40)


def finding_name(finding: Finding) -> str:
    name = printable(finding.name, 80)
    more = f" and {counted(len(finding.members) - 1, 'patch', 'patches')} beside it" * (len(finding.members) > 1)
    return f"the place {name}{more}" if finding.kind == "place" else f"the {finding.kind} “{name}”"


def headline(audit: Audit) -> str:
    confirmed = sum(finding.confirmed for finding in audit.findings)
    found = f"{counted(len(audit.findings), 'suspect')} tested, {confirmed} confirmed"
    calls = f"{counted(audit.audit_calls, 'model call')} on top of the explanations' {audit.run_calls:,}"
    return f"{counted(len(audit.results), 'input')}: {found}, with {calls}."


def evidence(finding: Finding) -> list[str]:
    """What the interventions did, a sentence each."""
    told, it = [], "them" if finding.kind == "pair" else "it"
    for tally, edit, noun in (
        (finding.removed, f"Taking {it} out", "that have it"),
        (finding.inserted, f"Putting {it} in", "that lack it"),
    ):
        if tally and finding.flip_rate is not None:
            needs_both = ", where one alone did not" * (finding.kind == "pair")
            told.append(f"{edit} flipped {tally.flips} of {counted(tally.trials, 'input')}{needs_both}.")
        elif tally:
            told.append(f"{edit} was tried on {counted(tally.trials, 'input')} {noun}.")
    if finding.mistakes:
        mistakes = counted(len(finding.mistakes), "mistake")
        told.append(f"The inputs that have {it} include {mistakes}; taking {it} out mends {len(finding.mended)}.")
    return told


def findings_table(audit: Audit, findings: list[Finding]) -> Table:
    header = ["Finding", "Speaks for", f"Effect ({audit.scale})", "Flips", "Inputs", "Mistakes", "Right without it"]
    rows = [
        [
            finding_name(finding).removeprefix("the "),
            class_text(finding.class_),
            with_error(finding.effect, finding.stderr),
            "" if finding.flip_rate is None else f"{finding.flip_rate:.0%}",
            *(f"{len(names):,}" for names in (finding.inputs, finding.mistakes, finding.mended)),
        ]
        for finding in findings
    ]
    width = None if audit.confusion else -2
    return header[:width], [row[:width] for row in rows]


def confusion_table(confusion: Confusion, cell: Callable[[str, str], Any]) -> tuple[list[str], list[list[Any]]]:
    """With `cell(label, class)` for each count. Many classes get a list of the commonest mistakes in its place."""
    answered = {answer for row in confusion.counts.values() for answer in row}
    # Each label's own class comes in its place on the diagonal.
    classes = list(dict.fromkeys([*filter(None, map(confusion.class_of.get, confusion.counts)), *sorted(answered)]))
    if max(len(classes), len(confusion.counts)) <= _MOST_CLASSES:
        rows = [[printable(label, 40), *(cell(label, name) for name in classes)] for label in confusion.counts]
        return ["True label", *(f"Taken for {class_text(name)}" for name in classes)], rows
    cells = [(-count, label, name) for label, row in confusion.counts.items() for name, count in row.items()]
    wrong = [(label, name) for _, label, name in sorted(cells) if confusion.class_of[label] != name][:_MOST_CLASSES]
    return ["True label", "Taken for", "Inputs"], [[printable(a, 40), class_text(b), cell(a, b)] for a, b in wrong]


def mistakes_text(audit: Audit, confusion: Confusion) -> str:
    judged = sum(sum(row.values()) for label, row in confusion.counts.items() if confusion.class_of[label])
    if not judged:
        return "No label names a class, so no input could be judged."
    text = f"The model gets {len(confusion.mistakes):,} of {counted(judged, 'labelled input')} wrong."
    drivers = [finding for finding in audit.findings if finding.confirmed and finding.mended]
    named = [
        f"{len(finding.mended)} without {finding_name(finding)}"
        for finding in sorted(drivers, key=lambda finding: -len(finding.mended))[:3]
    ]
    return f"{text} Of those, it gets right {', '.join(named)}." if named else text


def summary_markdown(audit: Audit) -> str:
    blocks = [f"# Audit of {markdown_text(audit.model)}", markdown_text(f"{headline(audit)} {CAVEAT}")]
    for heading, is_confirmed in (("Confirmed, most harmful first", True), ("Tested and not confirmed", False)):
        if findings := [finding for finding in audit.findings if finding.confirmed == is_confirmed]:
            blocks += [f"## {heading}", markdown_table(*findings_table(audit, findings)).rstrip()]
    if audit.confusion:
        counts = audit.confusion.counts
        blocks += ["## Mistakes", markdown_text(mistakes_text(audit, audit.confusion))]
        blocks.append(
            markdown_table(
                *confusion_table(audit.confusion, lambda label, name: str(counts[label].get(name, 0)))
            ).rstrip()
        )
    blocks += ["## Notes", "\n".join(f"- {markdown_text(note)}" for note in audit.notes)] * bool(audit.notes)
    return "\n\n".join(blocks) + "\n"
