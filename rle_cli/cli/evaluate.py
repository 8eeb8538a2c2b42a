"""rle evaluate"""

import typer

from rle_cli.cli import console
from rle_cli.cli.options import takes_settings
from rle_cli.settings import Settings


@takes_settings("evaluate")
def evaluate(settings: Settings) -> None:
    """Compare methods on your model and inputs, at one budget, by IROF and insertion.

    rle evaluate photos/ --methods rle,lime,shap,random --permutations 1000
    """
    from rle_cli.cli.evaluate_output import run_evaluate

    with console.reserved_output(settings.json_lines) as output:
        raise typer.Exit(run_evaluate(settings, output))
