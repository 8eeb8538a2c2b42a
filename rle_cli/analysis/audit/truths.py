"""The user's true labels, set against the model's classes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from rle_cli.analysis.audit.survey import Survey
from rle_cli.core.spelling import folded
from rle_cli.results.findings import Confusion

_LISTED = 5


def confusion_of(survey: Survey, labels: list[str] | None) -> tuple[Confusion | None, list[str]]:
    """The table, and notes on what was assumed or left out. `labels` are the model's, if it names them."""
    labelled = [one for one in survey.inputs if one.label is not None]
    if not labelled:
        return None, [
            "To see which mistakes these cause, give the true classes: --label-column or --label-from-folder."
        ]
    if survey.is_amount or survey.scores == "multilabel":
        return None, ["The model does not choose one class, so the labels were not set against its answers."]
    given = sorted({str(one.label) for one in labelled})
    # A model that names no classes goes by their indices.
    classes = dict(enumerate(labels)) if labels else {one.top_class.index: one.top_class.label for one in labelled}
    classes |= {} if labels else {int(label): label for label in given if re.fullmatch(r"0|[1-9]\d{0,8}", label)}
    class_of, notes = _matched(given, classes)
    counts = Counter((one.label, one.top_class.label) for one in labelled)
    table: dict[str, dict[str, int]] = {label: {} for label in given}
    for (label, answer), count in sorted(counts.items()):
        table[str(label)][answer] = count
    mistakes = [one.name for one in labelled if class_of[str(one.label)] not in (None, one.top_class.label)]
    unlabelled = len(survey.inputs) - len(labelled)
    notes += [f"Inputs with an empty label, which the table leaves out: {unlabelled:,}."] * bool(unlabelled)
    return Confusion(class_of=class_of, counts=table, mistakes=mistakes), notes


def _matched(labels: list[str], classes: Mapping[int, str]) -> tuple[dict[str, str | None], list[str]]:
    """By name, whatever the case. Failing that, all as indices, or each as the start of just one name."""
    spellings = {name: {_plain(name), *map(_plain, name.split(", "))} for name in classes.values()}

    def only(names: Collection[str]) -> str | None:
        return next(iter(names)) if len(names) == 1 else None

    named = {label: only([name for name, own in spellings.items() if _plain(label) in own]) for label in labels}
    by_index = {str(index): name for index, name in classes.items()}
    if not any(named.values()) and all(label in by_index for label in labels):
        assumed: dict[str, str | None] = {label: by_index[label] for label in labels}
    else:
        unnamed = (label for label in labels if not named[label] and len(label) > 2 and not label.isdecimal())
        assumed = {
            label: only([name for name in spellings if _plain(name).startswith(_plain(label))]) for label in unnamed
        }
    class_of = named | assumed
    read = [f"{label} as {name}" for label, name in assumed.items() if name]
    strays = [repr(label) for label, name in class_of.items() if not name]
    notes = [f"Labels were read as classes: {_some(read)}."] * bool(read)
    remedy = f"The classes are {_some(list(spellings))}; --labels gives them other names."
    notes += [f"These labels name no class, and count as no mistake: {_some(strays)}. {remedy}"] * bool(strays)
    return class_of, notes


def _plain(name: str) -> str:
    return folded(re.sub(r"_|(?<=\w)-", " ", name))


def _some(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
