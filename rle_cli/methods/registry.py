"""The methods by name, and the checks that come before any work."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from rle_cli import limits
from rle_cli.core import Estimate, MethodTraits
from rle_cli.errors import MisfitError, UsageError
from rle_cli.settings import MethodName, Modality, Settings

_PEER_BUDGETS: dict[Modality, int] = {"image": 1000, "text": 1000}

METHODS: dict[MethodName, MethodTraits] = {
    "rle": MethodTraits(
        "rle:explain",
        "log-odds",
        {"image": 1000, "text": 3000},
        "adjacent",
        fitted=True,
        options=("tolerance", "runs", "refine"),
    ),
    "rle-paper": MethodTraits(
        "paper:explain", "probability", {"image": 5000, "text": 2000}, "adjacent", fitted=True, options=("runs",)
    ),
    "ime": MethodTraits(
        "ime:explain",
        "probability",
        {"image": 2000, "text": 2000, "tabular": 20_000},
        "together",
        options=("tolerance", "reference"),
    ),
    "lime": MethodTraits(
        "lime_adapter:explain", "probability", _PEER_BUDGETS, whole_input=True, fitted=True, packages=("lime",)
    ),
    "shap": MethodTraits(
        "shap_adapter:explain", "probability", _PEER_BUDGETS, whole_input=True, packages=("shap", "cv2")
    ),
    "ig": MethodTraits(
        "integrated_gradients:explain",
        "log-odds",
        _PEER_BUDGETS,
        whole_input=True,
        gradients=True,
        options=("steps",),
        packages=("captum",),
    ),
    "ih": MethodTraits(
        "integrated_hessians:explain",
        "log-odds",
        {"text": 1000},
        "together",
        whole_input=True,
        gradients=True,
        options=("steps",),
    ),
    "random": MethodTraits("random_order:explain", "raw", {"image": 1, "text": 1}, whole_input=True),
}
_OWN_OPTIONS = ("tolerance", "runs", "refine", "reference", "steps")
_REFERENCES = {"image": ("mean", "blur", "black", "white"), "text": ("delete", "mask"), "tabular": ()}
_SMALLEST_BUDGET = 10


def method_function(method: MethodName) -> Callable[[Any], list[Estimate]]:
    module, _, name = METHODS[method].function.partition(":")
    return getattr(importlib.import_module(f"rle_cli.methods.{module}"), name)


def for_method(settings: Settings, method: MethodName) -> Settings:
    """The settings without the options that only other methods read."""
    unread = (option for option in _OWN_OPTIONS if option not in METHODS[method].options)
    return settings.replace(method=method, **{option: Settings.model_fields[option].default for option in unread})


def resolve(settings: Settings, modality: Modality, has_gradients: bool) -> Settings:
    """Fill in the method's defaults, and refuse what it cannot do."""
    method = settings.method or ("ime" if modality == "tabular" else "rle")
    traits = METHODS[method]
    if modality not in traits.budgets:
        able = ", ".join(name for name, other in METHODS.items() if modality in other.budgets)
        raise UsageError(f"--method {method} does not take {modality} input; these do: {able}")
    if traits.gradients and not has_gradients:
        raise UsageError(
            f"--method {method} needs gradients, and this model has none; use a black-box method such as rle or ime"
        )
    if any(importlib.util.find_spec(package) is None for package in traits.packages):
        raise UsageError(
            f"--method {method} needs the baselines extra; in rle's folder, run: pip install '.[baselines]'"
        )
    own = for_method(settings, method)
    for option in _OWN_OPTIONS:
        if getattr(settings, option) != getattr(own, option):
            readers = " and ".join(name for name, other in METHODS.items() if option in other.options)
            raise UsageError(f"--{option} goes with {readers}, not with --method {method}")
    fills = _REFERENCES[modality] if "reference" in traits.options else ()
    if settings.reference and settings.reference not in fills:
        raise UsageError(f"--reference for {modality} input is {', '.join(fills) or 'given with --background'}")
    budget = settings.permutations or traits.budgets[modality] * settings.runs
    if method not in ("random", "ime") and budget < _SMALLEST_BUDGET * settings.runs:
        raise UsageError(
            f"--permutations {budget} is too few for {method}; give at least {_SMALLEST_BUDGET * settings.runs}"
        )
    if traits.fitted and budget > limits.FITTED_PERMUTATIONS:
        raise UsageError(f"--permutations {budget:,} is over {method}'s limit of {limits.FITTED_PERMUTATIONS:,}")
    reference = settings.reference or (fills[0] if fills else None)
    return own.replace(modality=modality, permutations=budget, reference=reference)


def check_size(method: MethodName, budget: int, parts: int) -> None:
    limit = limits.FITTED_LAYOUT_CELLS if METHODS[method].fitted else limits.LAYOUT_CELLS
    if budget * parts > limit:
        raise MisfitError(
            f"permutations × parts may reach {limit:,}; for {parts} parts, give --permutations {limit // parts} or "
            "fewer"
        )
