"""The keywords of a Python call as settings, and their place in its signature and its help."""

import inspect
import os
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from rle_cli.errors import UsageError
from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES
from rle_cli.modalities.table import is_frame
from rle_cli.settings import DEFAULTS, OPTIONS, Command, Settings, make_settings
from rle_cli.settings.config import read_config

Function = TypeVar("Function", bound=Callable[..., Any])

# Where a keyword differs from its flag.
_HELP = {
    "out": "The folder in which results are stored. Default: none; nothing is written.",
    "background": "Reference rows for tables: a file or a DataFrame. Default: the input's own rows.",
    "device": "cpu, cuda, cuda:N or mps. Default: the fastest.",
}


@dataclass(frozen=True)
class Options:
    """The options that a caller has set, by their names. `model` and `background` may be Python objects."""

    values: dict[str, Any] = field(default_factory=dict)

    def with_keywords(self, keywords: dict[str, Any]) -> "Options":
        """These, overridden by the keywords' config and then by the other keywords. None stands for no keyword."""
        values = dict(self.values)
        if keywords.get("config") is not None:
            configured = read_config(Path(keywords["config"]))[0]
            values |= {name: value for name, value in configured.items() if not _is_for_commands_only(name)}
        for name, value in keywords.items():
            if _is_for_commands_only(name):
                raise UsageError(f"{name} is an option of the command line only")
            if name != "config" and value is not None:
                values[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
        return Options(values)

    @property
    def live_model(self) -> Any:
        """The model, if it is an object and no name."""
        model = self.values.get("model")
        return None if isinstance(model, str) else model

    @property
    def background_frame(self) -> Any:
        """The background, if it is a DataFrame and no file."""
        background = self.values.get("background")
        return background if is_frame(background) else None

    @property
    def stores(self) -> bool:
        """Whether results are written to a folder."""
        return "out" in self.values

    def settings(self) -> Settings:
        """Validated, and without the Python objects."""
        values = dict(self.values)
        if self.live_model is not None:
            del values["model"]
        if self.background_frame is not None:
            del values["background"]
        settings = make_settings(values, methods=METHODS, modalities=MODALITIES)
        if "," in settings.device:
            raise UsageError("from Python, rle takes one device")
        if self.stores:
            return settings
        return settings.replace(pictures=False, force=True)


def showing_options(*commands: Command, with_defaults: bool = True) -> Callable[[Function], Function]:
    """A decorator that spells out a function's `**options` in its signature: those that any of the commands takes.

    `with_defaults` also gives their defaults, and their meanings in its docstring. Without it they default to None.
    """

    def show(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        names = [name for name in _names(commands) if name not in signature.parameters]
        defaults = DEFAULTS | {"out": None} if with_defaults else {}
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults.get(name))
            for name in ["config", *names]
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords, rest])  # type: ignore[attr-defined]
        if with_defaults:
            function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\n{_help(names)}"
        return function

    return show


def _names(commands: tuple[Command, ...]) -> list[str]:
    return [
        name
        for name, option in OPTIONS.items()
        if not _is_for_commands_only(name) and any(command not in option.not_in for command in commands)
    ]


def _help(names: list[str]) -> str:
    lines = ["The options are those of the command line. One that is repeatable there takes a list here.", ""]
    lines.append("    config: A YAML file of options, which the keywords override.")
    for group in dict.fromkeys(OPTIONS[name].panel for name in names):
        lines += ["", f"{group}:"]
        for name in names:
            if OPTIONS[name].panel == group:
                entry = f"{name}: {_HELP.get(name, OPTIONS[name].help)}"
                lines += textwrap.wrap(entry, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join(lines)


def _is_for_commands_only(name: str) -> bool:
    return name in OPTIONS and "python" in OPTIONS[name].not_in
