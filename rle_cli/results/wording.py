"""How a record is put into words, alike in the terminal, the pictures and the report."""

from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES
from rle_cli.plaintext import printable
from rle_cli.results.record import Pair, Record, Target


def strongest_parts(record: Record, count: int) -> list[int]:
    """The parts with the largest attributions of either sign; none if there is no signal."""
    ranked = sorted(range(len(record.parts)), key=lambda part: -abs(record.attributions[part]))
    return [part for part in ranked[:count] if record.signal and record.attributions[part]]


def pair_name(record: Record, pair: Pair, width: int = 24) -> str:
    first, second = (printable(record.parts[part], width) for part in pair.parts)
    return f"{first} {'→' if pair.directed else '+'} {second}"


def short_label(record: Record, of: Target | None = None) -> str:
    label = MODALITIES[record.modality].short_label((of or record.target).label)
    return f"class {label}" if label.isdecimal() else printable(label, 40)


def claim_text(record: Record) -> str:
    """What positive effects speak for."""
    return short_label(record) + (f" rather than {short_label(record, record.against)}" if record.against else "")


def prediction_text(record: Record) -> str:
    if record.model.scores == "raw":
        return f"{short_label(record)} = {record.prediction:.6g}"
    digits = 4 if 0.999 < record.prediction < 0.99995 else 3
    return f"{short_label(record)}, probability {record.prediction:#.{digits}g}"


def no_pairs_text(record: Record) -> str:
    if not record.signal:
        return "No signal, so no pairs."
    tests_regions = record.method in METHODS and "refine" in METHODS[record.method].options
    if tests_regions and record.geometry.kind == "grid" and record.settings.get("refine") and not record.regions:
        return "No pair of patches stands above the noise; more --permutations would allow tests of regions."
    return (
        "No pair stands above the noise." if record.relations_stderr and not record.exact else "No pair has an effect."
    )


def unit_text(record: Record) -> str:
    if record.method in METHODS and not METHODS[record.method].reads_model:
        return "random numbers"
    return f"effect on {scale_text(record)}"


def scale_text(record: Record) -> str:
    if record.scale == "raw":
        return (
            f"{short_label(record)} less {short_label(record, record.against)}"
            if record.against
            else "the model's output"
        )
    return f"the {record.scale} of {claim_text(record)}"


def signed(value: float) -> str:
    if value == 0:
        return "0"
    return (f"{value:+,.0f}" if 100 <= abs(value) < 1e7 else f"{value:+.{3 if abs(value) >= 10 else 2}g}").replace(
        "-", "−"
    )


def facts(record: Record) -> list[str]:
    """How the result was made, and how far it can be trusted."""
    listed = [record.method, f"{record.model_calls:,} model calls"] + ["exact"] * record.exact
    if record.regions_fidelity is not None:
        listed.append(f"regions' held-out R² {record.regions_fidelity:.2f}")
    elif record.fidelity is not None:
        listed.append(f"held-out R² {record.fidelity:.2f}")
    return listed + [
        f"runs' {what} agree at r = {r:.2f}" for what, r in (record.agreement or {}).items() if r is not None
    ]
