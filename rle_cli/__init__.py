"""Relational Local Explanations: which parts of an input mattered to a model, and which pairs.

`explain` gives one `Result`. An `Explainer` keeps a model, and gives a `Run` or an `Audit` of many inputs. `load` and
`load_run` read stored results back. Those names are public; everything else is private.
"""

import os
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["Audit", "Explainer", "Result", "Run", "explain", "load", "load_run"]

# These libraries read their switches on import, so this has to come before any of them.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", HF_HUB_DISABLE_TELEMETRY="1", DISABLE_SAFETENSORS_CONVERSION="1")

if TYPE_CHECKING:
    from rle_cli.api import Audit, Explainer, Result, Run, explain, load, load_run


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `rle --help` does not wait for numpy.
    if name in __all__:
        from rle_cli import api

        return getattr(api, name)
    raise AttributeError(f"module 'rle_cli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
