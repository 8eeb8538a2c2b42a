"""A record in plain sentences: what the model relies on, what matters together, and what real edits showed."""

from collections.abc import Sequence

import numpy as np

from rle_cli.core import MEAN_KEPT
from rle_cli.plaintext import printable
from rle_cli.results.numbers import signed
from rle_cli.results.record import CheckedEdit, Interaction, Record
from rle_cli.results.wording import claim_text, crosses_fields, no_pairs_text, prediction_text, short_label
from rle_cli.stats import above_noise

_NAMED = 3
# An effect under this share of what the two regions give at best counts as none.
_NEXT_TO_NOTHING = 0.2
_MOVED = 0.5  # nats
_FROM_MEMORY = "{} does not rest on the context"
_LISTED = 6  # names in an edit
_NOUNS = {"grid": "regions", "spans": "words", "columns": "columns"}


def summary_text(record: Record) -> str:
    if not record.signal:
        return f"The model gives {prediction_text(record)}. Nothing that was changed moved it beyond the noise."
    if record.answer is not None and any(check.found and not check.members for check in record.checks):
        return sentence(_FROM_MEMORY.format(claim_text(record))) + " " + sentence(check_text(record, record.checks[-1]))
    leading = leading_pairs(record)
    texts = [pair_text(record, one) for one in leading]
    if len(leading) == 2 and leading[0].members == leading[1].members:
        texts = [f"{texts[0]}, and they {_placed_text(leading[1])}"]
    pairs = "; ".join(texts)
    pairs = pairs or (no_pairs_text(record)[:-1] if record.relations else "")
    if record.answer is not None and (record.order_range or 0) > _MOVED:
        pairs += f"; reordering the parts moves its log-probability by up to {record.order_range:.2g}"
    checks = "; ".join(check_text(record, check) for check in record.checks)
    opening = f"the model gives {prediction_text(record)}" * (not pairs)
    sentences = [opening, _reliance_text(record), pairs, checks]
    return " ".join(map(sentence, filter(None, sentences)))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def shown_pairs(record: Record) -> list[Interaction]:
    """A picture that has regions is told in regions."""
    return [one for one in record.interactions if one.of == ("regions" if record.regions else "parts")]


def leading_pairs(record: Record) -> list[Interaction]:
    """The strongest of each kind. Two lettered regions tell more than one with the rest of the picture, and so
    does a pair between fields. An arrangement that the input lacks is told only where there is nothing else."""
    rest, shown = len(record.regions or ()) - 1, shown_pairs(record)
    ranked = sorted(
        [one for one in shown if one.in_input is not False] or shown,
        key=lambda one: (rest in one.members, not _joins_fields(record, one)),
    )
    return [one for kind in ("together", "adjacent") for one in [one for one in ranked if one.kind == kind][:1]]


def _joins_fields(record: Record, one: Interaction) -> bool:
    return len(one.members) == 2 and crosses_fields(record, one.members)


def member_names(record: Record, of: str, members: Sequence[int]) -> list[str]:
    if of == "parts" and record.fields and len(set(record.fields)) > 1:
        return [f"“{printable(record.parts[k], 30)}” ({printable(record.fields[k], 20)})" for k in members]
    if of == "parts":
        return [f"“{printable(record.parts[member], 30)}”" for member in members]
    names = [printable((record.regions or [])[member].name, 10) for member in members]
    return ["the rest" if name == "rest" else name for name in names]


def pair_text(record: Record, pair: Interaction) -> str:
    names = member_names(record, pair.of, pair.members)
    (first, second, *more), both = names, _listed(names)
    if more:
        return f"{both} count {'more' if pair.value > 0 else 'less'} all together than their pairs explain"
    if pair.kind == "adjacent":
        return f"{both} {_placed_text(pair)}"
    if pair.of == "regions" or record.together:
        # An effect is a mean over its partner's being present and absent.
        effects = np.array([region.effect for region in record.regions or ()] or record.attributions)[pair.members]
        present = 0.5 if record.regions else MEAN_KEPT
        alone, beside = effects - pair.value * present, effects + pair.value * (1 - present)
        if pair.value > 0 and np.abs(alone).max() < _NEXT_TO_NOTHING * effects.sum():
            return f"{both} count only together"
        if pair.value < 0 and np.abs(beside).max() < _NEXT_TO_NOTHING * alone.min():
            return f"either {first} or {second} will do"
        if pair.value < 0 and effects.min() > 0:
            return f"{both} partly stand in for each other"
    return f"{both} count {'more' if pair.value > 0 else 'less'} together than one by one"


def edit_text(record: Record, check: CheckedEdit) -> str:
    names = member_names(record, check.of, check.members)
    listed = f"{names[0]} to {names[-1]}" if len(names) == len(record.regions or ()) - 1 else _listed(names)
    if check.of == "parts" and len(names) > _LISTED:
        some = "all" if len(names) == len(record.parts) else f"{len(names)} of the"
        listed = f"{some} {len(record.parts)} {_noun(record)}"
    if check.values and check.edit == "remove":
        usual = [printable(check.values[member], 16) or "empty" for member in check.members]
        return f"with {listed} at the usual {_listed(usual) if len(usual) <= _NAMED else 'values'}"
    if check.values:
        return f"with all but {listed} at usual values"
    is_plain = (
        record.spans and record.spans[0][0] == 0 and not record.fields and record.spans[-1][1] == len(record.text or "")
    )
    if is_plain and check.text and check.edit == "keep" and len(check.text) <= 60:
        listed = f"“{printable(check.text)}”"
    return f"without {listed}" if check.edit == "remove" else f"with only {listed}" if names else "with nothing left"


def check_text(record: Record, check: CheckedEdit) -> str:
    edit, top = edit_text(record, check), short_label(record, check.top_class)
    chance = chance_text(record, check.prediction)
    named = f"{short_label(record)} {chance}"
    if check.edit == "keep" and check.found and check.of == "parts" and len(check.members) == len(record.parts):
        return f"no fewer than all {len(record.parts)} {_noun(record)} were found to be enough"
    if record.answer is not None:
        holds = check.found == (check.edit == "keep")
        return f"{edit}, its log-probability {'is still' if holds else 'falls to'} {signed(check.prediction)}"
    if not check.found:
        noun = _noun(record)
        removal = f"no {'change of ' + noun if check.values else 'removal'} was found that changes the answer"
        return (
            f"{removal if check.edit == 'remove' else f'no {noun} were found that are enough alone'} ({edit}: {named})"
        )
    # In these two cases the top class is not what was asked about.
    if record.against:
        turn = "the order of the two classes turns"
        ahead = f"{short_label(record)} is ahead of {short_label(record, record.against)}"
        return f"{edit}, {turn if check.edit == 'remove' else ahead} ({named})"
    if record.model.scores == "multilabel":
        return f"{edit} the answer {'turns' if check.edit == 'remove' else f'is {claim_text(record)}'} ({named})"
    verb = "is still" if check.top_class == record.top_class else "becomes"
    return f"{edit} the answer {verb} {top} ({chance if check.top_class == record.target else named})"


def chance_text(record: Record, prediction: float) -> str:
    if record.model.scores == "raw":
        return f"{prediction:.3g}"
    return "under 1%" if prediction < 0.005 else "over 99%" if prediction > 0.995 else f"{prediction:.0%}"


def _placed_text(pair: Interaction) -> str:
    if pair.in_input is False:
        return f"would count {'more' if pair.value > 0 else 'less'} side by side, which this text does not have"
    where = "as they lie" if pair.of == "regions" else "side by side"
    return f"count {'more' if pair.value > 0 else 'less'} {where} than apart"


def _reliance_text(record: Record) -> str:
    regions = record.regions or []
    effects = np.array([region.effect for region in regions] or record.attributions)
    errors = np.array([region.stderr for region in regions] or record.stderr or 0)
    if is_amount := record.scale == "raw" and not (
        record.checks or regions or record.answer
    ):  # no class that they speak for
        effects = np.abs(effects)
    leading = above_noise(effects, errors) & (effects > np.abs(effects).max() / 4)
    top = [int(k) for k in np.argsort(-effects, kind="stable") if leading[k]][:_NAMED]
    if not top:
        return f"no {'region' if regions else 'part'} speaks clearly for {claim_text(record)}"
    if regions:
        lettered = [k for k in top if k < len(regions) - 1]
        names = [f"region{'s' * (len(lettered) > 1)} {_listed(member_names(record, 'regions', lettered))}"]
        names = names * bool(lettered) + ["the rest of the picture"] * (lettered != top)
        what = ", and on ".join(names if top[0] in lettered else names[::-1])
    else:
        what = _listed(member_names(record, "parts", top))
    if is_amount:
        return f"the largest effects are those of {what}" if len(top) > 1 else f"the largest effect is that of {what}"
    return f"for {claim_text(record)}, the model relies most on {what}"


def _noun(record: Record) -> str:
    return "parts" if record.spans and any(" " in part for part in record.parts) else _NOUNS[record.geometry.kind]


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
