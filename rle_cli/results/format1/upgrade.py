"""Keys that format 1 has gained, worked out for records that were stored without them."""

from math import isqrt
from typing import Any

from rle_cli.core import cell_share

_CODES = {"No signal:": "no-signal", "Low fidelity": "low-fidelity", "The budget ran out": "tolerance"}


def with_later_keys(fields: Any) -> Any:
    if not isinstance(fields, dict) or "geometry" in fields or "parts" not in fields:
        return fields
    n = len(fields["parts"])
    kind = "spans" if fields.get("spans") else "columns" if fields.get("values") else "grid"
    interactions = []
    for pair in fields.get("pairs", ()):
        whole = 1 / cell_share(pair["kind"], pair["kind"] == fields.get("relation"))
        size = {"value": whole * pair["value"], "stderr": pair["stderr"] and whole * pair["stderr"]}
        interactions.append({"of": "parts", "members": sorted(pair["parts"]), "kind": pair["kind"]} | size)
    interactions.sort(key=lambda interaction: -abs(interaction["value"]))
    geometry = {"kind": kind, "side": isqrt(n)} if kind == "grid" else {"kind": kind, "n": n}
    codes = [_code(warning) for warning in fields.get("warnings", ())]
    return fields | {"geometry": geometry, "interactions": interactions, "warning_codes": codes}


def _code(warning: str) -> str:
    return next((code for start, code in _CODES.items() if warning.startswith(start)), "other")
