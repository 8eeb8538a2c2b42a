"""Flags made from the settings, and laid over a config."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rle_cli.config import read_config
from rle_cli.settings import DEFAULTS, OPTIONS, Command, Settings, flag, make_settings


def _keyword(name: str, kind: Any, declaration: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, declaration]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parameter(name: str) -> inspect.Parameter:
    """Values stay strings, so that a flag and a config key pass the same checks."""
    option, default = OPTIONS[name], DEFAULTS[name]
    details: dict[str, Any] = {"help": option.help, "metavar": option.metavar, "show_default": False}
    if name == "inputs":
        return _keyword(name, list[str], typer.Argument(**details))
    flags = f"{flag(name)}/{flag(f'no_{name}')}" if default is True else flag(name)
    kind = bool if isinstance(default, bool) else list[str] if option.repeatable else str
    return _keyword(name, kind, typer.Option(flags, rich_help_panel=option.group, **details))


def takes_settings(name: Command) -> Callable[[Callable[[Settings], None]], Callable[..., None]]:
    """Give a command --config, and a flag for each of its options."""
    without = [key for key, option in OPTIONS.items() if name in option.not_in]

    def decorate(command: Callable[[Settings], None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(config: Path | None = None, **flags: Any) -> None:
            from rle_cli.methods.registry import METHODS

            values, origins = read_config(config) if config else ({}, {})
            given = {name: value for name, value in flags.items() if value is not None and value != []}
            if given.keys() & {"inputs", "text"}:  # what to explain comes from one place, not both
                values = {name: value for name, value in values.items() if name not in ("inputs", "text", "pair")}
            values = {name: value for name, value in values.items() if name not in without}
            command(make_settings(values | given, origins | {name: flag(name) for name in given}, METHODS))

        declaration = typer.Option(
            "--config", metavar="FILE", show_default=False, help="YAML with these options as keys. Flags beat it."
        )
        parameters = [
            _keyword("config", Path, declaration),
            *(_parameter(key) for key in OPTIONS if key not in without),
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
