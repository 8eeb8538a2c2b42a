"""rle audit"""

import typer

from rle_cli.cli import console
from rle_cli.cli.options import takes_settings
from rle_cli.settings import Settings


@takes_settings("audit")
def audit(settings: Settings) -> None:
    """Explain a set of inputs, then find and test what the model leans on across it.

    rle audit reviews.csv --column text --id-column id --label-column label --model my-model/

    rle audit photos/ --label-from-folder --model my-model/ --max-flip-rate 0.5
    """
    from rle_cli.cli.audit_output import run_audit, show_audit_work

    run = show_audit_work if settings.dry_run else run_audit
    with console.reserved_output(settings.json_lines) as output:
        raise typer.Exit(run(settings, output))
