"""An audit as it is stored: audit/findings.json, and audit/audit.json for what holds of the whole run."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from rle_cli.errors import InputError, cause
from rle_cli.settings import Scale

AUDIT_FOLDER = "audit"
FindingKind = Literal["word", "pair", "place", "column"]
Intervention = Literal["remove", "insert"]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", populate_by_name=True, serialize_by_alias=True)


class Tally(_Stored):
    """One kind of intervention, on inputs that did not propose the finding."""

    trials: int
    effect: float
    flips: int


class EditedInput(_Stored):
    input: str
    edit: Intervention
    before: str  # the model's class
    after: str
    prediction_before: float  # of the explained class
    prediction_after: float
    text: str | None = None  # the edited text, or a row's edited cells
    picture: str | None = None  # a file in the audit's folder


class Finding(_Stored):
    kind: FindingKind
    name: str
    class_: str = Field(alias="class")
    inputs: list[str]
    effect: float
    stderr: float | None
    flip_rate: float | None
    confirmed: bool
    members: list[str]  # its words, columns or patches
    proposed_by: list[str]
    removed: Tally | None
    inserted: Tally | None
    mistakes: list[str]  # those of `inputs` that wrongly get its class
    mended: list[str]  # the mistakes that go away when it is taken out
    examples: list[EditedInput] = []


class Confusion(_Stored):
    class_of: dict[str, str | None]  # by true label; None for one that names no class
    counts: dict[str, dict[str, int]]  # by true label, then by the model's class
    mistakes: list[str]


class Audit(_Stored):
    model: str
    method: str
    scale: Scale
    results: dict[str, str]  # each input's folder
    ids: dict[str, str]
    run_calls: int
    audit_calls: int
    confusion: Confusion | None
    notes: list[str]
    findings: list[Finding] = Field([], exclude=True)

    def failures(self, names: tuple[str, ...], most_flips: float | None) -> list[Finding]:
        """The confirmed findings that --fail-on or --max-flip-rate forbid."""
        return [
            finding
            for finding in self.findings
            if finding.confirmed
            and (
                any(is_named(name, finding.kind, finding.members) for name in names)
                or (most_flips is not None and (finding.flip_rate or 0) > most_flips)
            )
        ]


def is_named(name: str, kind: FindingKind, members: list[str] | tuple[str, ...]) -> bool:
    """A place goes by any of its patches, and a pair by its members in either order."""
    given, own = " ".join(name.casefold().split()), [member.casefold() for member in members]
    return given in (
        [joint.join(order) for joint in (" + ", "+", " ") for order in (own, own[::-1])] if kind == "pair" else own
    )


_FINDINGS = TypeAdapter(list[Finding])


def audit_files(audit: Audit) -> dict[str, bytes]:
    return {
        "audit.json": audit.model_dump_json(indent=1).encode(),
        "findings.json": _FINDINGS.dump_json(audit.findings, indent=1),
    }


def read_audit(root: Path) -> Audit | None:
    """The audit of an output folder, if it has one."""
    folder = root / AUDIT_FOLDER
    if not (folder / "audit.json").exists():
        return None
    try:
        findings = _FINDINGS.validate_json((folder / "findings.json").read_bytes())
        return Audit.model_validate_json((folder / "audit.json").read_bytes()).model_copy(update={"findings": findings})
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is incomplete or damaged; run rle audit again ({cause(error)[:100]})") from error
