"""Every option, once, in groups. Flags, config keys and Python keywords are all made from `Settings`.

The runtime holds the whole `Settings`. A step below it takes only the groups that it reads.
"""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from rle_cli.errors import UsageError, did_you_mean
from rle_cli.settings.inputs import InputOptions, TemplateOptions
from rle_cli.settings.method import MaskingOptions, MethodOptions, Scale, TargetOptions, Unit
from rle_cli.settings.model import EngineOptions, ModelOptions, Scores
from rle_cli.settings.option import Command, Option, flag
from rle_cli.settings.run import AuditOptions, PictureFormat, ReuseOptions, RunOptions

__all__ = [
    "DEFAULTS",
    "OPTIONS",
    "AuditOptions",
    "Command",
    "CuttingOptions",
    "EngineOptions",
    "InputOptions",
    "LoadingOptions",
    "MaskingOptions",
    "MethodOptions",
    "ModelOptions",
    "PictureFormat",
    "ReadingOptions",
    "RunOptions",
    "Scale",
    "Scores",
    "Settings",
    "TargetOptions",
    "Unit",
    "flag",
    "make_settings",
]


class ReadingOptions(TargetOptions, InputOptions):
    """For reading inputs. A row may bring its own target, such as an answer."""


class CuttingOptions(MaskingOptions, InputOptions):
    """For cutting an input into parts. Columns may be grouped or fixed."""


class LoadingOptions(ReuseOptions, EngineOptions, TargetOptions, ModelOptions, TemplateOptions):
    """For loading a model. A language model leaves room in its window for the answer."""


class Settings(RunOptions, AuditOptions, LoadingOptions, ReadingOptions, CuttingOptions, MethodOptions):
    """All the options of a run."""

    def with_roles(self, *roles: str) -> dict[str, Any]:
        """The values, as JSON, of the options that have one of these roles."""
        values = self.model_dump(mode="json", by_alias=True)
        return {name: value for name, value in values.items() if OPTIONS[name].role in roles}


_PANELS = ("Inputs", "Model", "Method", "Audit", "Speed", "Output")  # in the order of --help


def _option_of(field: Any) -> Option:
    return field.json_schema_extra["option"]


_IN_ORDER = sorted(Settings.model_fields.items(), key=lambda item: _PANELS.index(_option_of(item[1]).panel))
OPTIONS = {field.alias or name: _option_of(field) for name, field in _IN_ORDER}
DEFAULTS = {field.alias or name: field.default for name, field in _IN_ORDER}


def make_settings(
    values: dict[str, Any],
    origins: dict[str, str] | None = None,
    methods: Iterable[str] = (),
    modalities: Iterable[str] = (),
) -> Settings:
    """Validate options. `origins` says how to name each one in a message: a flag, or a line."""
    try:
        return Settings.model_validate(values, context={"methods": list(methods), "modalities": list(modalities)})
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    origin = (origins or {}).get(key, key)
    if problem["type"] == "extra_forbidden":
        raise UsageError(f"{origin} is not an option.{did_you_mean(key, OPTIONS)}")
    reason = re.sub(r"^(Value error, |Input |Tuple )|, unable to .*", "", problem["msg"])
    raise UsageError(f"{origin} {reason} (got {str(problem['input'])[:80]!r})")
