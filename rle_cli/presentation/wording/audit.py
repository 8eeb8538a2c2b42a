"""An audit in words, alike in the terminal, the Markdown summary and the report."""

from collections.abc import Callable, Iterable
from typing import Any

from rle_cli.plaintext import markdown_table, markdown_text, printable
from rle_cli.presentation.wording.numbers import counted, with_error
from rle_cli.presentation.wording.prediction import class_text
from rle_cli.results.findings import Audit, Confusion, Finding, Gate

CAVEAT = "These are what the model relies on. Whether it should is for you to say."
OUTDATED = (
    "Since this audit, results that it rests on have been replaced or deleted, or their inputs have failed. It may not "
    "hold for the model as it is now; run rle audit again."
)
SUPERSEDED = (
    "The latest audit did not finish, so there is no verdict. These findings are an earlier audit's, and may not hold "
    "for the model as it is now; run rle audit again."
)
_MOST_CLASSES = 20  # a wider confusion table cannot be read
_GATE_STATUSES = {"passed": "passed", "failed": "failed", "untested": "could not be tested"}
Table = tuple[list[str], list[list[str]]]


def finding_name(finding: Finding) -> str:
    """Such as: the word “zorblax”."""
    name = printable(finding.name, 80)
    if finding.kind != "place":
        return f"the {finding.kind} “{name}”"
    if len(finding.members) == 1:
        return f"the place {name}"
    return f"the place {name} and {counted(len(finding.members) - 1, 'patch', 'patches')} beside it"


def headline(audit: Audit) -> str:
    """How much was tested, and at what cost."""
    confirmed = sum(finding.confirmed for finding in audit.findings)
    found = f"{counted(len(audit.findings), 'suspect')} tested, {confirmed} confirmed"
    calls = f"{counted(audit.audit_calls, 'model call')} on top of the explanations' {audit.run_calls:,}"
    return f"{counted(len(audit.results), 'input')}: {found}, with {calls}."


def gate_text(gate: Gate) -> str:
    """The option as it was given, what came of it, and why."""
    value = repr(gate.value) if isinstance(gate.value, str) else f"{gate.value:g}"
    return f"{gate.option} {value} {_GATE_STATUSES[gate.status]}. {gate.detail}"


def reliance_text(finding: Finding) -> str:
    """A confirmed finding in one sentence."""
    text = f"The model leans on {finding_name(finding)}"
    if finding.flip_rate is None:
        return f"{text}."
    return f"{text}, and it flips {finding.flip_rate:.0%} of the predictions tried."


def untouched_text(fixed: Iterable[str]) -> str:
    """What a gate that passed does not cover."""
    names = ", ".join(map(repr, fixed))
    return f"What the model does with {names} was not tested, because --fixed keeps that from being edited."


def failed_edits_text(failures: dict[str, str]) -> str:
    """From the error of each input whose edits failed."""
    name, error = next(iter(failures.items()))
    return f"The edits of {counted(len(failures), 'input')} failed and were left out. {name}: {error}"


def evidence(finding: Finding) -> list[str]:
    """What the interventions did, a sentence each."""
    it = "it"
    alone = ""
    if finding.kind == "pair":
        it = "them"
        alone = ", where one alone did not"
    sentences = []
    for tally, edit, which in (
        (finding.removed, f"Taking {it} out", "that have it"),
        (finding.inserted, f"Putting {it} in", "that lack it"),
    ):
        if tally and finding.flip_rate is not None:
            sentences.append(f"{edit} flipped {tally.flips} of {counted(tally.trials, 'input')}{alone}.")
        elif tally:
            sentences.append(f"{edit} was tried on {counted(tally.trials, 'input')} {which}.")
    if finding.mistakes:
        mistakes = counted(len(finding.mistakes), "mistake")
        sentences.append(f"The inputs that have {it} include {mistakes}; taking {it} out mends {len(finding.mended)}.")
    return sentences


def findings_table(audit: Audit, findings: list[Finding]) -> Table:
    """The header and the rows. Mistakes are counted only where there were true labels."""
    header = ["Finding", "Speaks for", f"Effect ({audit.scale})", "Flips", "Inputs"]
    if audit.confusion:
        header += ["Mistakes", "Right without it"]
    rows = []
    for finding in findings:
        row = [
            finding_name(finding).removeprefix("the "),
            class_text(finding.class_),
            with_error(finding.effect, finding.stderr),
            "" if finding.flip_rate is None else f"{finding.flip_rate:.0%}",
            f"{len(finding.inputs):,}",
        ]
        if audit.confusion:
            row += [f"{len(finding.mistakes):,}", f"{len(finding.mended):,}"]
        rows.append(row)
    return header, rows


def confusion_table(confusion: Confusion, cell: Callable[[str, str], Any]) -> tuple[list[str], list[list[Any]]]:
    """With `cell(label, class)` for each count. Many classes get a list of the commonest mistakes in its place."""
    answered = {answer for row in confusion.counts.values() for answer in row}
    # Each label's own class comes in its place on the diagonal.
    diagonal = filter(None, map(confusion.class_of.get, confusion.counts))
    classes = list(dict.fromkeys([*diagonal, *sorted(answered)]))
    if max(len(classes), len(confusion.counts)) <= _MOST_CLASSES:
        rows = [[printable(label, 40), *(cell(label, name) for name in classes)] for label in confusion.counts]
        return ["True label", *(f"Taken for {class_text(name)}" for name in classes)], rows
    cells = [(-count, label, name) for label, row in confusion.counts.items() for name, count in row.items()]
    wrong = [(label, name) for _, label, name in sorted(cells) if confusion.class_of[label] != name]
    rows = [[printable(label, 40), class_text(name), cell(label, name)] for label, name in wrong[:_MOST_CLASSES]]
    return ["True label", "Taken for", "Inputs"], rows


def mistakes_text(audit: Audit, confusion: Confusion) -> str:
    """How many inputs the model gets wrong, and the three findings whose removal mends most."""
    judged = sum(sum(row.values()) for label, row in confusion.counts.items() if confusion.class_of[label])
    if not judged:
        return "No label names a class, so no input could be judged."
    text = f"The model gets {len(confusion.mistakes):,} of {counted(judged, 'labelled input')} wrong."
    causes = [finding for finding in audit.findings if finding.confirmed and finding.mended]
    if not causes:
        return text
    causes.sort(key=lambda finding: -len(finding.mended))
    named = [f"{len(finding.mended)} without {finding_name(finding)}" for finding in causes[:3]]
    return f"{text} Of those, it gets right {', '.join(named)}."


def summary_markdown(audit: Audit) -> str:
    """The text of summary.md."""
    blocks = [f"# Audit of {markdown_text(audit.model)}", markdown_text(f"{headline(audit)} {CAVEAT}")]
    if audit.superseded:
        blocks = ["# No verdict", markdown_text(SUPERSEDED), *blocks]
    if audit.gates:
        blocks += ["## Gates", _bullets([gate_text(gate) for gate in audit.gates])]
    for heading, is_confirmed in (("Confirmed, most harmful first", True), ("Tested and not confirmed", False)):
        findings = [finding for finding in audit.findings if finding.confirmed == is_confirmed]
        if findings:
            blocks += [f"## {heading}", markdown_table(*findings_table(audit, findings)).rstrip()]
    if audit.confusion:
        counts = audit.confusion.counts
        table = confusion_table(audit.confusion, lambda label, name: str(counts[label].get(name, 0)))
        blocks += ["## Mistakes", markdown_text(mistakes_text(audit, audit.confusion)), markdown_table(*table).rstrip()]
    if audit.notes:
        blocks += ["## Notes", _bullets(audit.notes)]
    return "\n\n".join(blocks) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)
