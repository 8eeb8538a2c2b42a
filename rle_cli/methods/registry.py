"""What the rest of rle has to know about a method, and the checks that come before any work."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rle_cli import limits
from rle_cli.core import Estimate
from rle_cli.errors import MisfitError, UsageError
from rle_cli.modalities.base import MODALITIES
from rle_cli.models.base import ModelCard
from rle_cli.registry import Registry
from rle_cli.settings import DEFAULTS, Scale, Settings, flag


@dataclass(frozen=True)
class Route:
    """A method on one modality."""

    explain: Callable[[Any], list[Estimate]]  # takes a Game, or a WholeInput; gives one estimate a target
    budget: int  # the default
    refit: Callable[..., Estimate] | None = None  # (samples, geometry, picture)
    couples_targets: bool = False  # whether it splits or steers its calls by all the targets together


@dataclass(frozen=True)
class Method:
    routes: dict[str, Route]  # by the names of the modalities that it takes
    scale: Scale
    revision: int = 1  # raised whenever its numbers change, so that stored ones are not reused
    options: tuple[str, ...] = ()  # options that only some methods read
    packages: tuple[str, ...] = ()  # from the baselines extra
    smallest_budget: int = 10
    whole_input: bool = False  # takes a WholeInput, not a Game
    gradients: int = 0  # the order of the derivatives that it takes
    fitted: bool = False  # holds every sample at once, so its limits are lower
    reads_model: bool = True
    takes_many_words: bool = False  # False where the work grows with the pairs, so that a long text is grouped
    digits: int | None = None  # how many of its matrices' digits are worth storing
    remedy: str = "fewer parts (--grid, --unit) or --method ime"  # for a poor fit
    map_unit: str = ""  # what a value of its heat map is for
    map_quantile: float = 1  # the one that gets full colour

    @property
    def is_thread_safe(self) -> bool:
        """Other packages' methods draw from global random states, and gradients hook into the network."""
        return not self.whole_input


METHODS: Registry[Method] = Registry(__package__, "rle", "shapley", "peers", "gradients")


@dataclass(frozen=True)
class Lazy:
    """The function `module:name` under rle_cli.methods, imported when it is first needed."""

    name: str

    def load(self) -> Callable[..., Any]:
        return resolve_name(f"{__package__}.{self.name}")

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)


def for_method(settings: Settings, name: str) -> Settings:
    """The settings without the options that only other methods read."""
    unread = {option for other in METHODS.values() for option in other.options} - set(METHODS[name].options)
    return settings.replace(method=name, **{option: DEFAULTS[option] for option in unread})


def resolve(settings: Settings, card: ModelCard) -> Settings:
    """Fill in the method's defaults, and refuse what it cannot do."""
    modality = MODALITIES[card.modality]
    name = settings.method or modality.default_method
    method, own = METHODS[name], for_method(settings, name)
    if modality.name not in method.routes:
        able = ", ".join(name for name, other in METHODS.items() if modality.name in other.routes)
        raise UsageError(f"--method {name} does not take {modality.name} input; these do: {able}")
    if method.gradients and not card.has_gradients:
        raise UsageError(
            f"--method {name} needs gradients, and this model has none; use a black-box method such as rle or ime"
        )
    if any(importlib.util.find_spec(package) is None for package in method.packages):
        raise UsageError(f"--method {name} needs the baselines extra; in rle's folder, run: pip install '.[baselines]'")
    for option, value in settings.replace(method=name):
        if value != getattr(own, option):
            readers = " and ".join(name for name, other in METHODS.items() if option in other.options)
            raise UsageError(f"{flag(option)} goes with {readers}, not with --method {name}")
    fills = modality.fills if "reference" in method.options else ()
    if settings.reference and settings.reference not in fills:
        raise UsageError(f"--reference for {modality.name} input is {', '.join(fills) or 'given with --background'}")
    budget = settings.permutations or method.routes[modality.name].budget * settings.runs
    if budget < (fewest := method.smallest_budget * settings.runs):
        raise UsageError(f"--permutations {budget} is too few for {name}; give at least {fewest}")
    if method.fitted and budget > limits.FITTED_PERMUTATIONS:
        raise UsageError(f"--permutations {budget:,} is over {name}'s limit of {limits.FITTED_PERMUTATIONS:,}")
    reference = settings.reference or (fills[0] if fills else None)
    return own.replace(modality=modality.name, permutations=budget, reference=reference, inputs=(), text=(), pair=())


def check_size(method: Method, budget: int, parts: int) -> None:
    limit = limits.FITTED_LAYOUT_CELLS if method.fitted else limits.LAYOUT_CELLS
    if budget * parts > limit:
        raise MisfitError(
            f"permutations × parts may reach {limit:,}; for {parts} parts, give --permutations {limit // parts} or "
            "fewer"
        )
