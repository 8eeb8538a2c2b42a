"""How rle's own folders are recognised, by those who write them and those who must skip them."""

import os
from pathlib import Path

RECORD_FILE = "explanation.json"
WORK_FOLDER = ".rle"


def is_output_folder(path: Path) -> bool:
    return any(os.path.exists(path / marker) for marker in (WORK_FOLDER, RECORD_FILE))
