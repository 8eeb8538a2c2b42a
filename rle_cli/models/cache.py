"""Where converted models are kept between runs, and how model files are identified."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import platformdirs


def cache_path(kind: str, key: Any) -> Path:
    root = Path(os.environ.get("RLE_CACHE_DIR") or platformdirs.user_cache_dir("rle"))
    return root / kind / hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:24]


def file_revision(*paths: Path) -> str:
    """The SHA-256 of a file, or of several files' own."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    combined = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    return f"sha256:{combined}"


def model_files(path: Path) -> list[Path]:
    """The files that make up a model: a folder's, without a trainer's own state, or a file with its weights."""
    if not path.is_dir():
        return [path, *filter(Path.is_file, (path.with_name(path.name + end) for end in (".data", "_data")))]
    training = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args", "README", ".")
    return sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith(training))


def hub_revision(repository: str, revision: str | None, *filenames: str) -> str | None:
    """The commit of the hub's locally cached copy."""
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(repository, filename, revision=revision) for filename in filenames)
    return next((Path(path).parent.name for path in found if isinstance(path, str)), None)
