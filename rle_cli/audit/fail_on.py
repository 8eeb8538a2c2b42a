"""--fail-on: the gate passes only if the named feature was tested well enough to confirm it, and was not confirmed."""

from functools import cached_property
from typing import cast

from rle_cli.audit.experiment import Experiment
from rle_cli.audit.forbidden import Test, run_tests
from rle_cli.audit.text import TextFeature, fixed_fields_with
from rle_cli.audit.trials import FEWEST_TRIALS
from rle_cli.audit.verdicts import LARGE_EFFECT, Verdict
from rle_cli.errors import InputError, UsageError, did_you_mean
from rle_cli.modalities.text.fields import Fields, text_of
from rle_cli.presentation.wording.audit import failed_edits_text, reliance_text, untouched_text
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.findings import Gate, GateStatus


class ForbiddenName:
    """One --fail-on. A name that no input can have is refused when this is made, before any explanation."""

    def __init__(self, name: str, experiment: Experiment) -> None:
        self._name = name
        self._experiment = experiment
        try:
            self._meanings = experiment.features_named(name)
        except UsageError as error:
            raise UsageError(f"--fail-on {name!r} {error}") from error

    def check(self, proposed: list[Verdict]) -> tuple[Gate, list[Verdict]]:
        """The gate, and the verdicts of the tests that it made. `proposed` are those on the audit's own suspects."""
        confirmed = [verdict for verdict in proposed if verdict.is_confirmed and self._names(verdict)]
        if confirmed:
            return self._gate("failed", self._reliance(confirmed)), []
        try:
            tests = [test for features in self._meanings for test in run_tests(self._experiment, features)]
        except InputError as error:
            return self._gate("untested", f"No edit could be made: {error}"), []
        verdicts = [max(test.verdicts, key=_concern) for test in tests if test.verdicts]
        confirmed = [verdict for verdict in verdicts if verdict.is_confirmed]
        if confirmed:
            confirming = [test for test in tests if any(verdict.is_confirmed for verdict in test.verdicts)]
            return self._gate("failed", f"{self._reliance(confirmed)} {self._methods(confirming)}"), verdicts
        if not tests:
            return self._gate("untested", "No input could be read when the audit began."), []
        in_fixed_fields = self._in_fixed_fields()
        if in_fixed_fields:
            return self._gate("untested", in_fixed_fields), verdicts
        for test in tests:
            shortfall = self._shortfall(test)
            if shortfall:
                return self._gate("untested", _of_spelling(test, shortfall)), verdicts
        detail = f"{self._methods(tests)} No effect was confirmed.{self._fields_tested()}{self._near_misses(tests)}"
        return self._gate("passed", detail), verdicts

    def _gate(self, status: GateStatus, detail: str) -> Gate:
        return Gate(option="--fail-on", value=self._name, status=status, detail=detail)

    def _names(self, verdict: Verdict) -> bool:
        """A place goes by any of its patches. A phrase of two words also names their pair."""
        suspect = verdict.suspect
        for features in self._meanings:
            names = [feature.name for feature in features]
            if suspect.is_pair:
                is_named = sorted(suspect.members) in (sorted(names), sorted(" ".join(names).split()))
            else:
                is_named = len(names) == 1 and names[0] in suspect.members
            if is_named:
                return True
        return False

    def _reliance(self, confirmed: list[Verdict]) -> str:
        worst = max(confirmed, key=lambda verdict: verdict.harm)
        text = reliance_text(worst.finding(self._experiment.survey, {}))
        trial = worst.evidence[0].trial
        if trial.background_value is None:
            return text
        return f"{text} That is with {self._experiment.show(trial)}, from the background."

    def _methods(self, tests: list[Test]) -> str:
        return " ".join(dict.fromkeys(_of_spelling(test, self._method(test)) for test in tests))

    def _method(self, test: Test) -> str:
        """How it was tested."""
        removed = counted(len(test.edited_inputs("remove")), "input")
        inserted = counted(len(test.edited_inputs("insert")), "input")
        if test.background_values:
            values = counted(test.background_values, "value")
            return f"It was taken out of {removed} and put into {inserted}, and tried with {values} of the background."
        if not test.is_in_no_input:
            return f"It was taken out of {removed} and put into {inserted}."
        where = ""
        if any(one.is_cut_short for one in self._experiment.survey.inputs):
            where = " within the model's window"
        return f"No input has it{where}, so it was tested by putting it into {inserted}."

    def _near_misses(self, tests: list[Test]) -> str:
        """A mistyped word is in no input, and would pass every time."""
        if not all(test.is_in_no_input for test in tests):
            return ""
        words = [features[0].name for features in self._experiment.survey.occurrences if len(features) == 1]
        return did_you_mean(self._name, [word for word in words if word != self._name.lower()])

    def _shortfall(self, test: Test) -> str | None:
        """Why a test that confirmed nothing does not clear the name, if it does not."""
        if test.failures:
            return failed_edits_text(test.failures)
        edited = len(test.edited_inputs())
        if edited < FEWEST_TRIALS or not test.verdicts:
            remedy = "Audit more inputs."
            if len(self._experiment.survey.inputs) >= FEWEST_TRIALS:
                remedy = self._why_unchanged(test)
            return f"It could be edited in {counted(edited, 'input')}, and a test needs {FEWEST_TRIALS}. {remedy}"
        if self._is_model_constant(test):
            return "The model gives the same scores whatever the input. Check that it is working."
        # Ruling out a small effect would take hundreds of inputs.
        if any(verdict.upper_bound > LARGE_EFFECT * verdict.spread for verdict in test.verdicts):
            return f"Its effect varies too much over {edited:,} inputs to be confirmed or ruled out. Audit more inputs."
        return None

    def _why_unchanged(self, test: Test) -> str:
        if not self._experiment.survey.editor.can_be_absent:
            return "The others all have the same value there; audit inputs that differ in it."
        if len(test.features) > 1:
            return "Audit more inputs that have both members or neither."
        return "Elsewhere it falls past the model's window; name a shorter phrase."

    @cached_property
    def _partly_fixed_texts(self) -> list[Fields]:
        """The inputs that are texts with a --fixed field."""
        if not self._experiment.settings.fixed:
            return []
        examples = map(self._experiment.example, range(len(self._experiment.survey.inputs)))
        return [content for content in map(text_of, examples) if isinstance(content, Fields) and content.fixed]

    def _in_fixed_fields(self) -> str | None:
        """Says where the name stands out of the edits' reach, if any input has it there."""
        features = [cast(TextFeature, feature) for meaning in self._meanings for feature in meaning]
        by_input = [
            {name for feature in features for name in fixed_fields_with(fields, feature)}
            for fields in self._partly_fixed_texts
        ]
        having = [names for names in by_input if names]
        if not having:
            return None
        names = ", ".join(map(repr, sorted(set().union(*having))))
        where = f"It stands in {names} in {counted(len(having), 'input')}"
        return f"{where}, and --fixed keeps that from being edited. Audit without --fixed."

    def _fields_tested(self) -> str:
        """A word cannot be put into a fixed field, so a pass says nothing of those."""
        texts = self._partly_fixed_texts
        if not texts:
            return ""
        free = sorted({name for fields in texts for name in fields.free})
        fixed = sorted({name for fields in texts for name in fields.fixed})
        return f" It was tested only in {', '.join(map(repr, free))}. {untouched_text(fixed)}"

    def _is_model_constant(self, test: Test) -> bool:
        """As a function is that hides a broken service behind a default answer."""
        if any(one.has_signal for one in self._experiment.survey.inputs):
            return False
        return not any(one.spread for one in test.verdicts) and not any(one.effect for one in test.outcomes)


def _of_spelling(test: Test, sentences: str) -> str:
    """Says which spelling the sentences are about, if there are several."""
    if test.spelling is None:
        return sentences
    return f"Spelled {test.spelling!r}: {sentences}"


def _concern(verdict: Verdict) -> tuple[bool, float, float]:
    """Picks the direction that a name's finding is about."""
    if verdict.is_confirmed:
        return verdict.harm
    return False, 0, verdict.suspect.direction.sign * verdict.mean.value
