"""What `rle audit` prints."""

from rle_cli.cli import console
from rle_cli.cli.progress import RunProgress
from rle_cli.cli.report import write_report
from rle_cli.cli.watching import RunWatcher
from rle_cli.plaintext import printable
from rle_cli.results import audit_wording, manifest
from rle_cli.results.findings import Audit
from rle_cli.results.numbers import counted
from rle_cli.run.auditing import Auditor
from rle_cli.run.events import Done
from rle_cli.run.inputs import Inputs
from rle_cli.run.runner import Runner
from rle_cli.settings import Settings

_SHOWN = 8


class _AuditWatcher(RunWatcher):
    auditor: Auditor

    def show(self, done: Done) -> None:
        self.auditor.add(done)

    def testing(self, suspects: int, inputs: int) -> None:
        self.progress.next_stage(f"Testing {counted(suspects, 'suspect')} on {counted(inputs, 'input')}", inputs)

    def tested(self) -> None:
        self.progress.finished(worked=True)


def run_audit(settings: Settings, output: console.Output) -> int:
    with RunProgress() as progress, console.resumable():
        watcher, inputs = _AuditWatcher(output, progress), Inputs(settings)
        with Runner(settings, watcher) as runner:
            watcher.auditor = Auditor(runner, plan := runner.plan(inputs))
            watcher.planned(len(plan.items), plan.remark)
            with manifest.kept_store(settings.out) as store:
                runner.run(runner.read(plan), store)
                folder = watcher.auditor.save(audit := watcher.auditor.audit(), store)
    if output.as_json:
        for finding in audit.findings:
            output.json(finding.model_dump(mode="json"))
    else:
        _show(audit, output)
    for note in audit.notes:
        console.note(note)
    console.note(f"Open {write_report(settings.out)[0]} for the inputs and examples. The findings are in {folder}.")
    failures = audit.failures(settings.fail_on, settings.max_flip_rate)
    for finding in failures:
        flips = "" if finding.flip_rate is None else f", and it flips {finding.flip_rate:.0%} of the predictions tried"
        console.error(f"the model leans on {audit_wording.finding_name(finding)}{flips}")
    return watcher.exit_status or int(bool(failures))


def _show(audit: Audit, output: console.Output) -> None:
    confirmed = [finding for finding in audit.findings if finding.confirmed]
    output.console.print(audit_wording.headline(audit))
    if confirmed:
        console.print_table(output.console, *audit_wording.findings_table(audit, confirmed[:_SHOWN]))
        more = f"The page lists {len(confirmed) - _SHOWN} more. " * (len(confirmed) > _SHOWN)
        output.console.print(more + audit_wording.CAVEAT)
    if audit.confusion:
        output.console.print(printable(audit_wording.mistakes_text(audit, audit.confusion)))
