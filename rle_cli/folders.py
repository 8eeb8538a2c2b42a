"""How rle's own folders are recognised, by those who write them and those who must skip them."""

import os
import re
from pathlib import Path

RECORD_FILE = "explanation.json"
WORK_FOLDER = ".rle"


def is_output_folder(path: Path) -> bool:
    return any(os.path.exists(path / marker) for marker in (WORK_FOLDER, RECORD_FILE))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key by which "2" comes before "10"."""
    return [int(piece) if k % 2 else piece for k, piece in enumerate(re.split(r"(\d{1,99})", name))], name
