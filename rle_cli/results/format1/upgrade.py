"""Keys that format 1 has gained, worked out for records that were stored without them."""

from math import isqrt
from typing import Any

from rle_cli.core import cell_share

# The first release stored no codes. These are its warnings, by how they begin.
_CODES = {"No signal:": "no-signal", "Low fidelity": "low-fidelity", "The budget ran out": "tolerance"}


def with_later_keys(keys: Any) -> Any:
    """A parsed explanation.json, with `geometry`, `interactions` and `warning_codes` if it lacked them."""
    if not isinstance(keys, dict) or "geometry" in keys or "parts" not in keys:
        return keys
    interactions = [_interaction(pair, keys.get("relation")) for pair in keys.get("pairs", ())]
    interactions.sort(key=lambda interaction: -abs(interaction["value"]))
    codes = [_code(warning) for warning in keys.get("warnings", ())]
    return keys | {"geometry": _geometry(keys), "interactions": interactions, "warning_codes": codes}


def _geometry(keys: dict[str, Any]) -> dict[str, Any]:
    n = len(keys["parts"])
    if keys.get("spans"):
        return {"kind": "spans", "n": n}
    if keys.get("values"):
        return {"kind": "columns", "n": n}
    return {"kind": "grid", "side": isqrt(n)}


def _interaction(pair: dict[str, Any], relation: str | None) -> dict[str, Any]:
    share = cell_share(pair["kind"], has_own_effects=pair["kind"] == relation)
    return {
        "of": "parts",
        "members": sorted(pair["parts"]),
        "kind": pair["kind"],
        "value": pair["value"] / share,
        "stderr": None if pair["stderr"] is None else pair["stderr"] / share,
    }


def _code(warning: str) -> str:
    for beginning, code in _CODES.items():
        if warning.startswith(beginning):
            return code
    return "other"
