"""How a record is put into words, alike in the terminal, the pictures and the report."""

from collections.abc import Sequence
from typing import NamedTuple

from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES
from rle_cli.plaintext import printable
from rle_cli.results.numbers import counted, signed, two_places
from rle_cli.results.record import Interaction, Pair, Record, Target


class Headings(NamedTuple):
    between: str = "pairs between fields"
    together: str = "pairs that count together"
    triples: str = "triples"
    adjacent: str = "side by side"
    lacking: str = "side by side, but not in this text"


HEADINGS = Headings()


def strongest_parts(record: Record, count: int) -> list[int]:
    """The parts with the largest attributions of either sign; none if there is no signal."""
    ranked = sorted(range(len(record.parts)), key=lambda part: -abs(record.attributions[part]))
    return [part for part in ranked[:count] if record.signal and record.attributions[part]]


def pair_name(record: Record, pair: Pair, width: int = 24) -> str:
    first, second = (printable(record.parts[part], width) for part in pair.parts)
    return f"{first} {'→' if pair.directed else '+'} {second}"


def interaction_name(record: Record, one: Interaction, width: int = 24) -> str:
    """With an arrow between words whose order is known."""
    members = next((pair.parts for pair in record.pairs if pair.directed and _is(pair, one)), None)
    is_turned = one.in_input is False and one.members[0] > one.members[1]
    joint = " → " if members or one.in_input or is_turned else " + "
    ordered = members if members and not one.in_input else one.members
    return joint.join(printable(record.parts[part], width) for part in ordered)


def crosses_fields(record: Record, members: Sequence[int]) -> bool:
    return len({record.fields[part] for part in members}) > 1 if record.fields else False


def _is(pair: Pair, one: Interaction) -> bool:
    return (pair.kind, sorted(pair.parts)) == (one.kind, one.members)


def interactions_by_heading(record: Record) -> dict[str, list[Interaction]]:
    """The interactions of parts, strongest first. What is about this very input comes before what is not."""
    listed: dict[str, list[Interaction]] = {heading: [] for heading in HEADINGS}
    for one in record.interactions:
        if one.of == "parts":
            together = HEADINGS.triples if len(one.members) > 2 else HEADINGS.together
            together = HEADINGS.between if len(one.members) == 2 and crosses_fields(record, one.members) else together
            adjacent = HEADINGS.lacking if one.in_input is False else HEADINGS.adjacent
            listed[together if one.kind == "together" else adjacent].append(one)
    return {heading: found for heading, found in listed.items() if found}


def short_label(record: Record, of: Target | None = None) -> str:
    label = MODALITIES[record.modality].short_label((of or record.target).label)
    return f"class {label}" if label.isdecimal() else printable(label, 40)


def claim_text(record: Record) -> str:
    """What positive effects speak for."""
    if record.answer is not None:
        return f"the answer's {record.target.label}" if record.target.index else "the answer"
    return short_label(record) + (f" rather than {short_label(record, record.against)}" if record.against else "")


def prediction_text(record: Record) -> str:
    if record.answer is not None:
        said = (record.answer_sentences or [])[record.target.index - 1].text if record.target.index else record.answer
        return f"“{printable(said.strip(), 50)}”, log-probability {signed(record.prediction)}"
    answer = f" (the model's answer is {short_label(record, record.top_class)})" * (record.top_class != record.target)
    if record.model.scores == "raw":
        return f"{short_label(record)} = {record.prediction:,.7g}{answer}"
    digits = 4 if 0.999 < record.prediction < 0.99995 else 3
    return f"{short_label(record)}, probability {record.prediction:#.{digits}g}{answer}"


def input_name(record: Record) -> str:
    return record.input if record.id is None else f"{record.id} ({record.input})"


def no_pairs_text(record: Record) -> str:
    if not record.signal:
        return "No signal, so no pairs."
    tests_regions = record.method in METHODS and "refine" in METHODS[record.method].options
    if tests_regions and record.geometry.kind == "grid" and record.settings.get("refine") and not record.regions:
        return "No pair of patches stands above the noise; more --permutations would allow tests of regions."
    is_sampled = record.relations_stderr and not record.exact
    return "No pair stands above the noise." if is_sampled else "No pair has an effect."


def unit_text(record: Record) -> str:
    if record.method in METHODS and not METHODS[record.method].reads_model:
        return "random numbers"
    return f"effect on {scale_text(record)}"


def scale_text(record: Record) -> str:
    if record.answer is not None:
        return f"the log-probability of {claim_text(record)}"
    if record.scale == "raw":
        return (
            f"{short_label(record)} less {short_label(record, record.against)}"
            if record.against
            else "the model's output"
        )
    return f"the {record.scale} of {claim_text(record)}"


def facts(record: Record) -> list[str]:
    """How the result was made, and how far it can be trusted."""
    listed = [record.method, counted(record.model_calls, "model call")] + ["exact"] * record.exact
    listed += [f"{record.model_tokens:,} tokens"] if record.model_tokens else []
    listed += ["values exact, from the trees"] * (record.algorithm == "trees")
    if record.regions_fidelity is not None:
        listed.append(f"regions' held-out R² {two_places(record.regions_fidelity)}")
    elif record.algorithm == "enumeration" and not record.exact:
        listed.append("every deletion tried")
    elif record.fidelity is not None:
        listed.append(f"held-out R² {two_places(record.fidelity)}")
    return listed + [
        f"runs' {what} agree at r = {two_places(r)}" for what, r in (record.agreement or {}).items() if r is not None
    ]
