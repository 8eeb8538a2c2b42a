"""How an option is declared, and the types of value that several options share."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

Command = Literal["explain", "audit", "evaluate", "python"]

_PYDANTIC_KEYWORDS = ("ge", "gt", "le", "lt", "min_length", "alias")


@dataclass(frozen=True)
class Option:
    """What an option declares about itself, beside its type."""

    panel: str  # its heading in --help
    metavar: str | None
    help: str
    # result: it enters the fingerprint and the record.
    # record: it cannot change a result, or does so only through the hash of the input or the model's card.
    # run: it says which work a run takes on, and where that goes.
    role: Literal["result", "record", "run"] = "result"
    path: Literal["always", "if it exists", "model"] | None = None  # a config's paths start from its folder
    repeatable: bool = False
    not_in: tuple[Command, ...] = ()
    models: str = ""  # the models that it goes with, if only some can honour it


class OptionGroup(BaseModel):
    """Options that one step reads. A step's signature names its group, so mypy keeps it from the others."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A copy with some values changed. They are not validated."""
        return self.model_copy(update=changes)


def result_option(default: Any, panel: str, metavar: str | None, text: str, **traits: Any) -> Any:
    """Declare an option that can change a result. `traits` are `Option`'s other fields, and pydantic's bounds."""
    for_pydantic = {name: traits.pop(name) for name in _PYDANTIC_KEYWORDS if name in traits}
    option: Any = Option(panel, metavar, text, **traits)
    return Field(default, json_schema_extra={"option": option}, **for_pydantic)


record_option = partial(result_option, role="record")
run_option = partial(result_option, role="run")


def flag(option: str) -> str:
    """An option's name as it is typed."""
    return f"--{option.replace('_', '-')}"


def as_list(value: Any) -> Any:
    """One value as a list of one, and None as an empty list."""
    if isinstance(value, list | tuple):
        return value
    return [] if value is None else [value]


def split_commas(value: Any) -> Any:
    """A list from "a, b", or from whatever `as_list` takes."""
    if isinstance(value, str):
        return re.split(r"\s*,\s*", value.strip())
    return as_list(value)


def join_list(value: Any) -> Any:
    """A config's list as the one string that the flag takes."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return value


def one_of(registry: str) -> AfterValidator:
    """A plugin can add to a registry, so its names are given to `make_settings`. Without them, any name passes."""

    def check(name: str, info: ValidationInfo) -> str:
        known = (info.context or {}).get(registry)
        if known and name not in known:
            raise ValueError(f"should be {', '.join(map(repr, known[:-1]))} or {known[-1]!r}")
        return name

    return AfterValidator(check)


def _whole_number(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        return value.replace(",", "")
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value):
        raise ValueError("could be a fraction or thousands; write a whole number with no point")
    return value


Count = Annotated[int, BeforeValidator(_whole_number)]
Strings = Annotated[tuple[str, ...], BeforeValidator(as_list)]
