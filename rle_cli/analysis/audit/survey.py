"""See `rle_cli.audit.survey`."""

from rle_cli.audit.survey import Survey

__all__ = ["Survey"]
