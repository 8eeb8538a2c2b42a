"""Reading a YAML config into option values."""

import glob
import os
from pathlib import Path
from typing import Any

import yaml

from rle_cli import limits
from rle_cli.errors import InputError, UsageError
from rle_cli.origins import EndpointFromConfig
from rle_cli.settings import OPTIONS
from rle_cli.textfiles import read_text

_NULLS = {"", "~", "null", "Null", "NULL"}


def read_config(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The options in the file, and where each one stands.

    Values stay strings until the settings type them, so that `text: no` and `target: 010` are
    not changed by YAML's own guesses.
    """
    root = _parse(path)
    if root is None:
        return {}, {}
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{path}, line {root.start_mark.line + 1}: expected `key: value` lines")
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for key_node, node in root.value:
        where = f"{path}, line {key_node.start_mark.line + 1}"
        if not isinstance(key_node, yaml.ScalarNode):
            raise UsageError(f"{where}: expected an option's name")
        key = key_node.value.replace("-", "_")
        if key in origins:
            raise UsageError(f"{where}: {key} is set twice (first at {origins[key].rsplit(':', 1)[0]})")
        origins[key] = f"{where}: {key}"
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise UsageError(f"{origins[key]} takes a value or a flat list; quote a text that holds ': '")
        if isinstance(node, yaml.SequenceNode):
            are_names = key == "labels" and len(items) > 1
            values[key] = [item.value if are_names else _anchor(key, item.value, path.parent) for item in items]
        elif node.style or node.value not in _NULLS:
            values[key] = _anchor(key, node.value, path.parent)
    if isinstance(values.get("endpoint"), str):
        values["endpoint"] = EndpointFromConfig(values["endpoint"])
    return values, origins


def _parse(path: Path) -> yaml.Node | None:
    try:
        text = read_text(path, limits.CONFIG_BYTES)
        _check_size(text, path)
        return yaml.compose(text, Loader=yaml.BaseLoader)
    except InputError as error:
        raise UsageError(f"{path} {error}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "YAML takes spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise UsageError(f"{path}, line {line}: {problem}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: {' '.join(str(error).split())}") from error


def _check_size(text: str, path: Path) -> None:
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.BaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.CONFIG_DEPTH or count > limits.CONFIG_VALUES:
            raise UsageError(
                f"{path} is past the limit of {limits.CONFIG_DEPTH} levels or {limits.CONFIG_VALUES:,} values"
            )


def _anchor(key: str, value: str, folder: Path) -> str:
    """Make a path relative to the config's folder, and leave any other value alone."""
    kind = OPTIONS[key].path if key in OPTIONS else None
    if kind is None or value == "-":
        return value
    anchored = os.path.normpath(folder / os.path.expanduser(value))
    # A folder of results may have a model's name.
    is_model = (
        ".py:" in value or value.endswith((".pt2", ".onnx", ".joblib")) or glob.glob("*config.json", root_dir=anchored)
    )
    return anchored if kind == "always" or os.path.isfile(anchored) or (kind == "model" and is_model) else value
