"""Flags made from the settings, and laid over a config."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rle_cli.config import read_config
from rle_cli.settings import OPTIONS, Settings, make_settings

_REPEATABLE = ("text", "target", "exclude")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _parameter(name: str) -> inspect.Parameter:
    """Values stay strings, so that a flag and a config key pass the same checks."""
    field = OPTIONS[name]
    extra: Any = field.json_schema_extra
    details: dict[str, Any] = {"help": field.description, "show_default": False}
    kind: Any = list[str] if name in _REPEATABLE else str
    if name == "inputs":
        kind, declaration = list[str], typer.Argument(metavar=extra["metavar"], **details)
    elif field.annotation is bool:
        flags = f"{_flag(name)}/--no-{_flag(name)[2:]}" if field.default else _flag(name)
        kind, declaration = bool, typer.Option(flags, rich_help_panel=extra["group"], **details)
    else:
        declaration = typer.Option(_flag(name), metavar=extra["metavar"], rich_help_panel=extra["group"], **details)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, declaration]
    )


def takes_settings(without: tuple[str, ...]) -> Callable[[Callable[[Settings], None]], Callable[..., None]]:
    """Give a command a flag for each setting but `without`, and --config."""

    def decorate(command: Callable[[Settings], None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(config: Path | None = None, **flags: Any) -> None:
            values, origins = read_config(config) if config else ({}, {})
            given = {name: value for name, value in flags.items() if value is not None and value != []}
            if given.keys() & {"inputs", "text"}:  # what to explain comes from one place, not both
                values = {name: value for name, value in values.items() if name not in ("inputs", "text")}
            values = {name: value for name, value in values.items() if name not in without}
            command(make_settings(values | given, origins | {name: _flag(name) for name in given}))

        declaration = typer.Option(
            "--config", metavar="FILE", show_default=False, help="YAML with these options as keys. Flags beat it."
        )
        config = inspect.Parameter(
            "config", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[Path | None, declaration]
        )
        parameters = [config, *(_parameter(name) for name in OPTIONS if name not in without)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
