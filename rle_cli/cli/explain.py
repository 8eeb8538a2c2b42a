"""rle explain"""

import typer

from rle_cli.cli import console
from rle_cli.cli.options import takes_settings
from rle_cli.settings import Settings


@takes_settings("explain")
def explain(settings: Settings) -> None:
    """Explain each input, and write one result folder for it.

    rle explain photos/ --model resnet50

    rle explain --text "The movie was not bad at all"

    rle explain rows.csv --model model.joblib --background train.csv
    """
    # Imported here, as in every command, so that --help does not wait for numpy.
    from rle_cli.cli.explain_output import run_explain, show_work

    run = show_work if settings.dry_run else run_explain
    with console.reserved_output(settings.json_lines) as output:
        raise typer.Exit(run(settings, output))
