"""explanation.json in format 1. No other code knows its flat keys.

`record.py` declares the keys, `reading.py` and `writing.py` turn them into an `Explanation` and back, and
`upgrade.py` works out the keys that an early release did not store. Within the format, keys are only ever added.
"""

import json
from typing import Any

from pydantic import ValidationError

from rle_cli import __version__
from rle_cli.errors import InputError
from rle_cli.results.explanation import Explanation
from rle_cli.results.format1.reading import from_record
from rle_cli.results.format1.record import FORMAT, Record
from rle_cli.results.format1.upgrade import with_later_keys
from rle_cli.results.format1.writing import to_record

__all__ = ["Record", "dump", "json_schema", "parse", "to_json", "to_record"]


def to_json(explanation: Explanation) -> dict[str, Any]:
    """The record as plain dicts, lists, numbers and strings."""
    return to_record(explanation).model_dump(mode="json")


def dump(explanation: Explanation) -> bytes:
    """The file's bytes. It has one key a line, which keeps an archived result readable in a line diff."""
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"
        for key, value in to_json(explanation).items()
    ]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def parse(data: bytes) -> Explanation:
    """From the file's bytes. The message of an InputError goes on from the file's name."""
    try:
        keys = json.loads(data)
        _refuse_later_format(keys)
        return from_record(Record.model_validate(with_later_keys(keys)))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"is not an rle record ({place}: {problem['msg']})") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"is damaged ({error})") from error


def json_schema() -> dict[str, Any]:
    """What docs/explanation.schema.json publishes."""
    return Record.model_json_schema(mode="serialization")


def _refuse_later_format(keys: Any) -> None:
    number = keys.get("format") if isinstance(keys, dict) else None
    if isinstance(number, int) and number > FORMAT:
        raise InputError(f"has format {number}, and rle {__version__} reads up to format {FORMAT}; upgrade rle")
