"""Class names given with --labels."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.textfiles import read_text


def labels_file(given: Sequence[str]) -> Path | None:
    """The file that the option names, if it names one and not the classes themselves."""
    if len(given) == 1 and (os.path.isfile(given[0]) or given[0].lower().endswith((".txt", ".json"))):
        return Path(given[0])
    return None


def read_labels(given: Sequence[str]) -> list[str]:
    """The class names in order: from a file, from one string with commas, or from a list."""
    path = labels_file(given)
    if path:
        return _from_file(path)
    names = given[0].split(",") if len(given) == 1 else given
    return [name.strip() for name in names]


def _from_file(path: Path) -> list[str]:
    """A JSON file, or a text file with one name on each line."""
    try:
        text = read_text(path)
        names = _from_json(json.loads(text)) if path.suffix.lower() == ".json" else text.split("\n")
    except InputError as error:
        raise UsageError(f"--labels {path} {error}") from error
    except json.JSONDecodeError as error:
        raise UsageError(f"--labels {path} is not JSON on line {error.lineno}: {error.msg}") from error
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UsageError(
            f"--labels {path} should hold a JSON list, or an object between names and indices from 0"
        ) from error
    labels = [name.strip() for name in names if name.strip()]
    if not labels:
        raise UsageError(f"--labels {path} is empty")
    return labels


def _from_json(names: object) -> list[str]:
    if isinstance(names, dict):
        if all(isinstance(index, int) for index in names.values()):  # ImageFolder's class_to_idx
            names = {str(index): name for name, index in names.items()}
        names = [names[str(index)] for index in range(len(names))]
    if not isinstance(names, list):
        raise TypeError
    return [str(name) for name in names]
