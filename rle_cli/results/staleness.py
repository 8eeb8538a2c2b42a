"""The mark on a result whose model has changed since it was last checked.

The mark lies in the result's own folder, because the manifest lists only the last model that explained an input.
"""

from pathlib import Path

from rle_cli.results.signatures import head

STALE_FILE = "stale.txt"
STALE_ERROR = "the model has changed since this result was last checked; run rle explain on it again"
STALE_MARK = f"{STALE_ERROR}\n".encode()


def is_marked_stale(folder: Path) -> bool:
    """Whether a result's folder holds the mark, and not just a user's file of that name."""
    return head(folder / STALE_FILE) == STALE_MARK
