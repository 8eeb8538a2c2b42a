"""See `rle_cli.audit.suspects`."""

from types import SimpleNamespace

from rle_cli.audit import suspects
from rle_cli.audit.survey import Survey


def recurring(survey: Survey) -> list[SimpleNamespace]:
    """The recurring suspects, with each one's direction under the name `lean`."""
    found = suspects.recurring(survey)
    return [SimpleNamespace(**vars(one), kind=one.kind, name=one.name, lean=one.direction) for one in found]
