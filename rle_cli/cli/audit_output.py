"""What `rle audit` prints."""

from rle_cli.audit.auditor import Auditor
from rle_cli.audit.superseding import supersede_audit
from rle_cli.cli import console
from rle_cli.cli.explain_output import show_work
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.report import write_report
from rle_cli.cli.watching import RunWatcher
from rle_cli.plaintext import printable
from rle_cli.presentation.wording import audit as audit_wording
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results import manifest
from rle_cli.results.findings import Audit
from rle_cli.results.ownership import refuse_clashes
from rle_cli.runtime.events import Done, Failed
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.runner import Runner
from rle_cli.settings import Settings

_FINDINGS_SHOWN = 8


class _AuditWatcher(RunWatcher):
    auditor: Auditor

    def finished(self, outcomes: list[Done] | Failed) -> None:
        super().finished(outcomes)
        self.auditor.add(outcomes)

    def testing(self, suspects: int, inputs: int) -> None:
        self.progress.next_stage(f"Testing {counted(suspects, 'suspect')} on {counted(inputs, 'input')}", inputs)

    def tested(self) -> None:
        self.progress.finished(worked=True)


def run_audit(settings: Settings, output: console.Output) -> int:
    """Explain the inputs, audit them, and write the report. Returns the exit status."""
    supersede_audit(settings.out)
    refuse_clashes(settings.out, "audit")
    with RunProgress() as progress, console.resumable():
        watcher = _AuditWatcher(output, progress)
        inputs = Inputs(settings)
        with Runner(settings, watcher) as runner:
            plan = runner.plan(inputs)
            auditor = watcher.auditor = Auditor(runner, plan)
            watcher.planned(len(plan.items), plan.remark)
            with manifest.kept_store(settings.out, settings, plan.all_inputs) as store:
                runner.run(runner.read(plan), store)
                audit = auditor.audit()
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
    """List the explanations to make, for --dry-run. Returns the exit status."""
    status = show_work(settings, output)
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
    if audit.confusion:
        output.console.print(printable(audit_wording.mistakes_text(audit, audit.confusion)))
