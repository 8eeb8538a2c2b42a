"""--retest: the findings of an earlier audit are tested on this model, with the same cues and the same values."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from rle_cli.audit.confirming import confirm, with_all_holders
from rle_cli.audit.cues import Cue, Donor, Pair
from rle_cli.audit.experiment import Experiment
from rle_cli.audit.kinds import Kind
from rle_cli.audit.named import NamedTests
from rle_cli.audit.pictures.cues import Pasted
from rle_cli.audit.pictures.cutouts import read_cutouts
from rle_cli.audit.scoring import Direction
from rle_cli.audit.suspects import Suspect
from rle_cli.audit.verdicts import Verdict
from rle_cli.errors import InputError, UsageError, cause
from rle_cli.presentation.wording.audit import finding_name
from rle_cli.results.findings import AUDIT_FOLDER, Earlier, Finding, RetestOutcome, read_audit

_GONE_SHARE = 0.25  # of its earlier effect, which the trials must rule out
_WEAKER_SHARE = 0.5


def recipe_of(verdict: Verdict, kind: Kind) -> dict[str, Any] | None:
    """None for a cue whose name says all. A mark's values are its cut-outs."""
    suspect = verdict.suspect
    cue = suspect.cue
    if not all(type(one) in kind.cue_types for one in (cue, *cue.singles)):
        return None
    if cue.has_any_value and suspect.direction is not None:  # its donors would be whole regions of pictures
        return None
    has_own_values = suspect.direction is not None and not isinstance(cue, Pasted)
    values = [donor.value for donor in suspect.donors if has_own_values]
    sign = verdict.survey.scorer.directions[verdict.direction].sign
    # Through JSON, so that it is the same in Python as in the file.
    return json.loads(json.dumps({"cue": _stored_cue(cue), "values": values, "sign": sign}, default=str))


class Retest:
    """Reads the earlier audit when it is made, since the new one may be about to replace it."""

    def __init__(self, folder: Path, kind: Kind) -> None:
        root = folder.parent if folder.name == AUDIT_FOLDER and (folder / "audit.json").exists() else folder
        try:
            audit = read_audit(root)
        except InputError as error:
            raise UsageError(f"--retest: {error}") from error
        if audit is None:
            raise UsageError(f"--retest {folder} holds no audit; give the --out of an earlier rle audit")
        self.notes: list[str] = []  # on the findings that could not be tested again
        self._kind = kind
        self._audit = audit
        self._restored: dict[int, tuple[Cue, list[Donor]]] = {}  # by the finding's position
        for position, finding in enumerate(audit.findings):
            if finding.recipe is None:
                continue
            try:
                cue = _read_cue(finding.recipe["cue"], kind)
                donors = [Donor(cue.read_value(value)) for value in finding.recipe["values"]]
                self._restored[position] = (cue, donors + read_cutouts(finding.cutouts, root / AUDIT_FOLDER))
            except (OSError, KeyError, TypeError, ValueError) as error:
                problem = f"{finding_name(finding)} cannot be made again for these inputs ({cause(error)[:100]})"
                raise UsageError(f"--retest {folder}: {problem}") from error

    def run(self, experiment: Experiment, least_effect: float) -> list[Verdict]:
        """A verdict on each earlier finding that can be tried here."""
        findings = self._audit.findings
        planned = {position: self._suspect(experiment, position) for position in self._restored}
        positions = [position for position, suspect in planned.items() if suspect]
        suspects = with_all_holders(experiment, list(filter(None, planned.values())))
        with experiment.named_test():
            tested = confirm(experiment, suspects, self._kind.most_trials, float("inf"), least_effect)
        verdicts = {positions[suspects.index(verdict.suspect)]: verdict for verdict in tested}
        for position, finding in enumerate(findings):
            if finding.recipe is None and (verdict := self._by_name(experiment, finding, least_effect)):
                verdicts[position] = verdict
        missed = [finding_name(finding) for position, finding in enumerate(findings) if position not in verdicts]
        if missed:
            why = "the model lacks its class or its column, or no input could be edited"
            self.notes.append(f"Of the earlier findings, these were not tested again, as {why}: {', '.join(missed)}.")
        return [self._compared(verdict, findings[position]) for position, verdict in sorted(verdicts.items())]

    def _suspect(self, experiment: Experiment, position: int) -> Suspect | None:
        finding = self._audit.findings[position]
        cue, donors = self._restored[position]
        direction = _direction(experiment, finding)
        if not cue.suits(experiment.content(0)) or (direction is None and not finding.own_class):
            return None
        return Suspect(cue, None if finding.own_class else direction, [], donors, source="retest")

    def _by_name(self, experiment: Experiment, finding: Finding, least_effect: float) -> Verdict | None:
        """As an audit of an earlier release needs, and a column or a patch that was named."""
        try:
            name = self._kind.read_name(finding.name, experiment.content(0))
        except UsageError:
            return None
        tests = NamedTests(experiment, least_effect, is_gate=False).run(name)
        direction = _direction(experiment, finding)
        verdicts = [verdict for test in tests for verdict in test.verdicts]
        same_way = [verdict for verdict in verdicts if verdict.direction == direction] or verdicts
        return max(same_way, key=lambda verdict: verdict.harm, default=None)

    def _compared(self, verdict: Verdict, finding: Finding) -> Verdict:
        earlier = Earlier(
            model=self._audit.model,
            effect=finding.effect,
            stderr=finding.stderr,
            flip_rate=finding.flip_rate,
            confirmed=finding.confirmed,
            outcome=self._outcome(verdict, finding),
        )
        return replace(verdict, suspect=replace(verdict.suspect, source="retest"), earlier=earlier)

    def _outcome(self, verdict: Verdict, finding: Finding) -> RetestOutcome:
        if not finding.confirmed:
            return "new" if verdict.is_confirmed else "absent"
        if -verdict.mean.value > max(verdict.margin, verdict.least_effect * verdict.spread):
            return "reversed"
        if self._audit.scale != verdict.survey.scorer.scale:  # the effects cannot be compared
            is_ruled_out = verdict.upper_bound <= verdict.least_effect * verdict.spread
            outcome: RetestOutcome = "gone" if is_ruled_out else "unclear"
            return "remains" if verdict.is_confirmed else outcome
        before = abs(finding.effect)
        if verdict.is_confirmed:
            return "weaker" if verdict.upper_bound < _WEAKER_SHARE * before else "remains"
        return "gone" if verdict.upper_bound < _GONE_SHARE * before else "unclear"


def _direction(experiment: Experiment, finding: Finding) -> int | None:
    """The finding's, among this model's."""
    scorer = experiment.survey.scorer
    labels: Sequence[str] = scorer.reading.labels
    if finding.class_ not in labels:
        return None
    sign = (finding.recipe or {}).get("sign", -1 if finding.effect < 0 and not scorer.is_exclusive else 1)
    direction = Direction(labels.index(finding.class_), sign)
    return scorer.directions.index(direction) if direction in scorer.directions else None


def _stored_cue(cue: Cue) -> dict[str, Any]:
    if isinstance(cue, Pair):
        return {"type": type(cue).__name__, "first": _stored_cue(cue.first), "second": _stored_cue(cue.second)}
    return {"type": type(cue).__name__, **vars(cue)}


def _read_cue(stored: dict[str, Any], kind: Kind) -> Cue:
    types = {one.__name__: one for one in kind.cue_types}
    if stored["type"] not in types:
        raise ValueError("it was found in another kind of input")
    cue_type = types[stored["type"]]
    if issubclass(cue_type, Pair):
        return cue_type(_read_cue(stored["first"], kind), _read_cue(stored["second"], kind))
    return TypeAdapter(cue_type).validate_python(stored)
