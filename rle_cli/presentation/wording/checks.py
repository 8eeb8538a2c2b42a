"""Real edits in words: what was changed, and what the model then said."""

from rle_cli.core.sections import EditedRow, EditedText, ThresholdSection
from rle_cli.plaintext import printable
from rle_cli.presentation.wording.names import listed, member_names, parts_noun
from rle_cli.presentation.wording.numbers import signed
from rle_cli.presentation.wording.prediction import chance_text, claim_text, short_label
from rle_cli.results.explanation import CheckedEdit, Explanation

# What is longer than these makes a sentence hard to read, and is counted or left out.
_MOST_NAMES = 6
_MOST_VALUES = 3
_LONGEST_QUOTE = 60  # characters


def check_text(explanation: Explanation, check: CheckedEdit) -> str:
    """As a clause: "without “not” the answer becomes negative (positive 3%)"."""
    n = len(explanation.parts)
    if check.edit == "keep" and check.found and check.of == "parts" and len(check.members) == n:
        return _all_kept_text(n, parts_noun(explanation))
    if explanation.answer:
        holds = check.found if check.edit == "keep" else not check.found
        verb = "is still" if holds else "falls to"
        return f"{edit_text(explanation, check)}, its log-probability {verb} {signed(check.prediction)}"
    threshold = explanation.section(ThresholdSection)
    if threshold:
        return _threshold_text(explanation, check, threshold.probability)
    if check.found:
        return _success_text(explanation, check)
    return _failure_text(explanation, check)


def edit_text(explanation: Explanation, check: CheckedEdit) -> str:
    """The edit alone, such as "without A and B" or "with only “not bad”"."""
    members = _members_text(explanation, check)
    if isinstance(check.edited, EditedRow):
        return _row_edit_text(check, check.edited, members)
    if check.edit == "remove":
        return f"without {members}"
    if not check.members:
        return "with nothing left"
    return f"with only {_kept_quote(explanation, check) or members}"


def _all_kept_text(n: int, noun: str) -> str:
    if n == 1:
        return f"there is only one {noun.removesuffix('s')} to keep"
    return f"the search found no set of fewer than all {n} {noun} that is enough"


def _threshold_text(explanation: Explanation, check: CheckedEdit, threshold: float) -> str:
    """A model with one score has no answer that could change."""
    was_above = explanation.prediction.value > threshold
    if (check.prediction > threshold) == was_above:
        outcome = "stays above" if was_above else "stays below"
    else:
        outcome = "falls below" if was_above else "rises above"
    chance = chance_text(explanation, check.prediction)
    return f"{edit_text(explanation, check)} the score {outcome} {threshold:.0%} ({chance})"


def _success_text(explanation: Explanation, check: CheckedEdit) -> str:
    prediction = explanation.prediction
    edit = edit_text(explanation, check)
    chance = _target_chance(explanation, check)
    # In the first two cases the top class is not what was asked about.
    if prediction.against:
        if check.edit == "remove":
            return f"{edit}, the order of the two classes turns ({chance})"
        rival = short_label(explanation, prediction.against)
        return f"{edit}, {short_label(explanation)} is ahead of {rival} ({chance})"
    if explanation.provenance.model.scores == "multilabel":
        outcome = "turns" if check.edit == "remove" else f"is {claim_text(explanation)}"
        return f"{edit} the answer {outcome} ({chance})"
    verb = "is still" if check.top_class == prediction.top_class else "becomes"
    if check.top_class == prediction.target:  # the sentence names it already
        chance = chance_text(explanation, check.prediction)
    return f"{edit} the answer {verb} {short_label(explanation, check.top_class)} ({chance})"


def _failure_text(explanation: Explanation, check: CheckedEdit) -> str:
    noun = parts_noun(explanation)
    if check.edit == "keep":
        sought = f"no {noun} were found that are enough alone"
    elif isinstance(check.edited, EditedRow):
        sought = f"no change of {noun} was found that changes the answer"
    else:
        sought = "no removal was found that changes the answer"
    return f"{sought} ({edit_text(explanation, check)}: {_target_chance(explanation, check)})"


def _target_chance(explanation: Explanation, check: CheckedEdit) -> str:
    return f"{short_label(explanation)} {chance_text(explanation, check.prediction)}"


def _members_text(explanation: Explanation, check: CheckedEdit) -> str:
    names = member_names(explanation, check.of, check.members)
    n = len(explanation.parts)
    if check.of == "parts" and len(names) > _MOST_NAMES:
        some = "all" if len(names) == n else f"{len(names)} of the"
        return f"{some} {n} {parts_noun(explanation)}"
    if explanation.regions and len(names) == len(explanation.regions.items) - 1:  # every lettered region
        return f"{names[0]} to {names[-1]}"
    return listed(names)


def _row_edit_text(check: CheckedEdit, row: EditedRow, members: str) -> str:
    if check.edit == "keep":
        return f"with all but {members} at usual values"
    if len(check.members) > _MOST_VALUES:
        return f"with {members} at the usual values"
    usual = [printable(row.values[member], 16) or "empty" for member in check.members]
    return f"with {members} at the usual {listed(usual)}"


def _kept_quote(explanation: Explanation, check: CheckedEdit) -> str | None:
    """What is left of a text, if that is short and has nothing around the parts, such as a template."""
    text = explanation.text
    if text is None or text.fields or not isinstance(check.edited, EditedText):
        return None
    is_only_parts = text.spans[0][0] == 0 and text.spans[-1][1] == len(text.text)
    if is_only_parts and 0 < len(check.edited.text) <= _LONGEST_QUOTE:
        return f"“{printable(check.edited.text)}”"
    return None
