"""What `rle audit` prints."""

from typing_extensions import override

from rle_cli.audit.auditor import Auditor
from rle_cli.audit.caller import Progress
from rle_cli.audit.superseding import supersede_audit
from rle_cli.cli import console
from rle_cli.cli.explain_output import show_work
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.report import write_report
from rle_cli.cli.watching import RunWatcher
from rle_cli.plaintext import printable
from rle_cli.presentation.wording import audit as audit_wording
from rle_cli.results import manifest
from rle_cli.results.findings import Audit, Finding
from rle_cli.results.ownership import refuse_clashes
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.runner import Runner
from rle_cli.settings import Settings

_FINDINGS_SHOWN = 8


class _AuditProgress(Progress):
    def __init__(self, bar: RunProgress) -> None:
        self._bar = bar

    @override
    def stage(self, name: str, inputs: int) -> None:
        self._bar.next_stage(name, inputs)

    @override
    def step(self) -> None:
        self._bar.finished(worked=True)


def run_audit(settings: Settings, output: console.Output) -> int:
    """Audit the inputs, and write the report. Returns the exit status."""
    supersede_audit(settings.out)
    refuse_clashes(settings.out, "audit")
    with RunProgress() as progress, console.resumable():
        watcher = RunWatcher(output, progress)
        inputs = Inputs(settings)
        with Runner(settings, watcher) as runner:
            plan = runner.plan(inputs)
            auditor = Auditor(runner, plan, _AuditProgress(progress))
            watcher.planned(len(plan.items), plan.remark)
            with manifest.kept_store(settings.out, settings, plan.all_inputs) as store:
                audit = auditor.audit(store)
                folder = auditor.save(audit, store)
    _show_findings(audit, output)
    for note in audit.notes:
        console.note(note)
    page, _ = write_report(settings.out)
    console.note(f"Open {page} for the inputs and examples. The findings are in {folder}.")
    for gate in audit.gates:
        say = console.note if gate.status == "passed" else console.error
        say(audit_wording.gate_text(gate))
    return 0 if audit.passed else 1


def show_audit_work(settings: Settings, output: console.Output) -> int:
    """List the inputs, for --dry-run. Returns the exit status."""
    status = show_work(settings, output)
    console.note("That is what explaining every input would take. An audit explains at most 8, after its own edits.")
    if settings.fail_on or settings.max_flip_rate is not None:
        console.error("a dry run tests nothing, so --fail-on and --max-flip-rate cannot pass; leave out --dry-run")
        return status or 1
    return status


def _show_findings(audit: Audit, output: console.Output) -> None:
    if output.as_json:
        for finding in audit.findings:
            output.json(finding.model_dump(mode="json"))
        return
    output.console.print(audit_wording.headline(audit))
    confirmed = [finding for finding in audit.findings if finding.confirmed]
    if confirmed:
        console.print_table(output.console, *audit_wording.findings_table(audit, confirmed[:_FINDINGS_SHOWN]))
        closing = audit_wording.CAVEAT
        if len(confirmed) > _FINDINGS_SHOWN:
            closing = f"The page lists {len(confirmed) - _FINDINGS_SHOWN} more. {closing}"
        output.console.print(closing)
    for line in _further_lines(audit, confirmed[:_FINDINGS_SHOWN]):
        output.console.print(line)
    if audit.confusion:
        output.console.print(printable(audit_wording.mistakes_text(audit, audit.confusion)))


def _further_lines(audit: Audit, in_table: list[Finding]) -> list[str]:
    """What a user who asked for it must see, or who would take an empty table for a clean model."""
    lines = audit_wording.retest_lines(audit)[:_FINDINGS_SHOWN]
    named = [finding for finding in audit.findings if finding.source == "named" and finding not in in_table]
    lines += map(audit_wording.named_text, named)
    if not in_table:
        lines += audit_wording.looked_for_lines(audit)
    return lines
