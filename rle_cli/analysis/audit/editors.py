"""See `rle_cli.audit.editors`."""

from rle_cli.audit.editors import EDITORS

__all__ = ["EDITORS"]
