"""Flags made from the settings, and laid over a config."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rle_cli.settings import DEFAULTS, OPTIONS, Command, Settings, flag, make_settings
from rle_cli.settings.config import read_config


def _keyword(name: str, kind: Any, declaration: Any) -> inspect.Parameter:
    annotation = Annotated[kind | None, declaration]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parameter(name: str) -> inspect.Parameter:
    """Values stay strings, so that a flag and a config key pass the same checks."""
    option = OPTIONS[name]
    default = DEFAULTS[name]
    details: dict[str, Any] = {"help": option.help, "metavar": option.metavar, "show_default": False}
    if name == "inputs":
        return _keyword(name, list[str], typer.Argument(**details))
    flags = flag(name)
    if default is True:
        flags += "/" + flag(f"no_{name}")
    kind: Any = str
    if isinstance(default, bool):
        kind = bool
    elif option.repeatable:
        kind = list[str]
    return _keyword(name, kind, typer.Option(flags, rich_help_panel=option.panel, **details))


def _merged_settings(config: Path | None, flags: dict[str, Any], left_out: list[str]) -> Settings:
    """The flags that were given, over the config. A config may hold `left_out` options, for other commands."""
    from rle_cli.methods.registry import METHODS
    from rle_cli.modalities.base import MODALITIES

    values: dict[str, Any] = {}
    origins: dict[str, str] = {}  # how a message names each option
    if config:
        values, origins = read_config(config)
    given = {name: value for name, value in flags.items() if value is not None and value != []}
    ignored = set(left_out)
    if "inputs" in given or "text" in given:  # what to explain comes from one place, not both
        ignored |= {"inputs", "text", "pair"}
    values = {name: value for name, value in values.items() if name not in ignored}
    origins |= {name: flag(name) for name in given}
    return make_settings(values | given, origins, METHODS, MODALITIES)


def takes_settings(name: Command) -> Callable[[Callable[[Settings], None]], Callable[..., None]]:
    """Give a command --config, and a flag for each of its options."""
    left_out = [key for key, option in OPTIONS.items() if name in option.not_in]

    def decorate(command: Callable[[Settings], None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(config: Path | None = None, **flags: Any) -> None:
            command(_merged_settings(config, flags, left_out))

        declaration = typer.Option(
            "--config", metavar="FILE", show_default=False, help="YAML with these options as keys. Flags beat it."
        )
        parameters = [
            _keyword("config", Path, declaration),
            *(_parameter(key) for key in OPTIONS if key not in left_out),
        ]
        # Typer makes the flags from a function's signature.
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
