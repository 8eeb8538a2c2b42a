"""The test of a feature that the user has forbidden.

It asks nothing of the explanations, so it is the same at any budget and with any method. The feature was named before
any result was seen, so no input has to be held out for it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from rle_cli.audit.editor import Features
from rle_cli.audit.experiment import Experiment
from rle_cli.audit.survey import Direction
from rle_cli.audit.suspects import Suspect
from rle_cli.audit.text import Phrase, Spelling
from rle_cli.audit.trials import FEWEST_TRIALS, MOST_DONORS, MOST_TRIALS, Outcome, Trial
from rle_cli.audit.verdicts import MEDIUM_EFFECT, Verdict, score_spreads

# Among more classes than this, any edit moves some that never come near winning. Only those that win are judged then.
_MOST_CLASSES_TO_JUDGE_ALL = 10
_MOST_SCREENED = 256  # inputs from which a column or a patch is taken out, to find its donors
_MOST_SCREENED_DIRECTIONS = 4  # those in which that had the largest effect get insertions
# Each of the background's values is screened on a few inputs: on as many as this many edits allow, but on no fewer.
_SCREENING_EDITS = 800
_FEWEST_SCREENING_INPUTS = 4
_VALUES_KEPT = 2  # for each direction; the first may be the very value that the inputs have
_DONOR_SHARE = 0.5  # of the strongest donor's effect, which the others must reach
# Only inputs of other classes can flip, so they alone are the evidence if there are this many.
_FEWEST_OF_OTHER_CLASSES = 5


@dataclass
class Test:
    """The trials of one forbidden feature or pair. A word has a test for each of its spellings."""

    features: Features
    spelling: str | None = None  # given only if the word has several
    verdicts: list[Verdict] = field(default_factory=list)  # one for each direction that has evidence
    outcomes: list[Outcome] = field(default_factory=list)  # of the edits that reached the model
    failures: dict[str, str] = field(default_factory=dict)
    is_in_no_input: bool = False
    background_values: int = 0  # how many were tried

    def edited_inputs(self, edit: str | None = None) -> set[int]:
        """The inputs that got an edit of that kind, or of any."""
        return {outcome.trial.input for outcome in self.outcomes if edit in (None, outcome.trial.edit)}


def run_tests(experiment: Experiment, features: Features) -> list[Test]:
    """Take the features out of inputs and put them into others, and judge that for each class."""
    if experiment.survey.editor.can_be_absent:
        return _test_phrases(experiment, features)
    test = Test(features)
    _test_values(experiment, test)
    if not any(verdict.is_confirmed for verdict in test.verdicts):
        _test_background_values(experiment, test)
    return [test]


def _test_phrases(experiment: Experiment, features: Features) -> list[Test]:
    """Each spelling is judged on its own: a model may react to only one, and the others would water that down."""
    found = {number: experiment.values(number, features) for number in _mixed_order(experiment)}
    having = [number for number, values in found.items() if all(values)]
    spellings = _spellings(features, list(found.values()))
    tests = []
    for spelling in spellings:
        trials = _spelling_trials(features, spelling, found)
        test = Test(features, is_in_no_input=not any(trial.edit == "remove" for trial in trials))
        if len(spellings) > 1:
            test.spelling = " + ".join(spelling)
        by_direction = _by_direction(_run_for_all_classes(experiment, test, trials))
        for direction, outcomes in by_direction.items():
            suspect = Suspect(features, direction, having)
            test.verdicts.append(_verdict(experiment, test, suspect, outcomes, len(by_direction) * len(spellings)))
        tests.append(test)
    return tests


def _spellings(features: Features, found: list[tuple[Spelling | None, ...]]) -> list[tuple[str, ...]]:
    """Each way to write the features: as the user typed them, and then as any input does."""
    by_feature = []
    for position, feature in enumerate(features):
        values = filter(None, (own[position] for own in found))
        written = sorted(text for value in values for text in value.copies)
        by_feature.append(dict.fromkeys([cast(Phrase, feature).typed, *written]))
    return list(itertools.product(*by_feature))


def _spelling_trials(features: Features, spelling: tuple[str, ...], found: dict[int, tuple[Any, ...]]) -> list[Trial]:
    """It is taken out of the inputs that spell it so, and put into every field of those that lack it."""
    having = [number for number, values in found.items() if all(values)]
    spelled_so = [
        number
        for number in having
        if all(text in value.copies for text, value in zip(spelling, found[number], strict=True))
    ]
    # A second copy may do nothing. So a text with one member of a pair is left out, and one with another spelling
    # serves only where there would be no test without it.
    recipients = [number for number, values in found.items() if not any(values)]
    if len(spelled_so) + len(recipients) < FEWEST_TRIALS:
        recipients += [number for number in having if number not in spelled_so]

    trials = [Trial(number, "remove", features, ()) for number in spelled_so[:MOST_TRIALS]]
    for number in recipients[: 2 * MOST_TRIALS]:  # of which about half are of another class than any one
        trials.append(Trial(number, "insert", features, (), values=tuple(map(Spelling, spelling))))
    return trials


def _test_values(experiment: Experiment, test: Test) -> None:
    """What every input has some value of. Taking it out shows whose values matter most, and those go into others.

    The removals have chosen the donors, so only the insertions are evidence.
    """
    order = _mixed_order(experiment)
    removals = [Trial(number, "remove", test.features, (), is_evidence=False) for number in order[:_MOST_SCREENED]]
    screened = _by_direction(_run_for_all_classes(experiment, test, removals))
    directions = _most_affected(screened)
    leading = {direction: _leading_inputs(screened[direction], order) for direction in directions}

    insertions = []
    for direction in directions:
        donors = leading[direction][:MOST_DONORS]
        own_class = {outcome.trial.input for outcome in screened[direction] if _already_goes_that_way(outcome)}
        others_first = sorted(order, key=lambda number: number in own_class)
        for turn, number in enumerate(others_first[:MOST_TRIALS]):
            insertions.append(Trial(number, "insert", test.features, (direction,), donor=donors[turn % len(donors)]))
    inserted = _by_direction(_run(experiment, test, insertions))

    for direction, outcomes in inserted.items():
        effective = [one for one in screened[direction] if one.trial.input in leading[direction] and one.effect]
        suspect = Suspect(test.features, direction, [one.trial.input for one in effective])
        test.verdicts.append(_verdict(experiment, test, suspect, effective + outcomes, len(inserted)))


def _test_background_values(experiment: Experiment, test: Test) -> None:
    """A model may react only to values that none of the inputs has, or too few to show in a mean.

    So each value is screened on a few inputs, and those that did most are judged one by one.
    """
    values = experiment.background_values(test.features)
    if not values:
        return
    test.background_values = len(values)
    order = _mixed_order(experiment)

    def insertion(number: int, value: int) -> Trial:
        return Trial(number, "insert", test.features, (), values=values[value], background_value=value)

    screening_inputs = order[: max(_SCREENING_EDITS // len(values), _FEWEST_SCREENING_INPUTS)]
    screening = [insertion(number, value) for number in screening_inputs for value in range(len(values))]
    screened = _by_direction(_run_for_all_classes(experiment, test, screening, is_screening=True))
    strongest = {direction: _strongest_values(screened[direction]) for direction in _most_affected(screened)}

    for direction, kept in strongest.items():
        for value in kept:
            trials = [insertion(number, value)._replace(directions=(direction,)) for number in order[:MOST_TRIALS]]
            outcomes = _run(experiment, test, trials)
            if not outcomes:
                continue
            suspect = Suspect(test.features, direction, [])
            verdict = _verdict(experiment, test, suspect, outcomes, len(strongest) * _VALUES_KEPT)
            verdict = replace(verdict, smallest_effect=MEDIUM_EFFECT)
            # A value that nearly all the inputs have is put into too few to bound its effect.
            if verdict.is_confirmed or len(outcomes) >= FEWEST_TRIALS:
                test.verdicts.append(verdict)


def _strongest_values(screened: list[Outcome]) -> list[int]:
    """The background's values that pushed some input furthest in the outcomes' direction, flips first."""
    ranked = sorted(screened, key=lambda one: (one.flips, one.direction.sign * one.effect), reverse=True)
    values = dict.fromkeys(cast(int, outcome.trial.background_value) for outcome in ranked)
    return list(values)[:_VALUES_KEPT]


def _most_affected(screened: dict[Direction, list[Outcome]]) -> list[Direction]:
    """The directions with the largest effect of any edit, in standard deviations of their own scores."""

    def largest_effect(direction: Direction) -> float:
        outcomes = screened[direction]
        spread = score_spreads(outcomes)[direction.target]
        return max(direction.sign * outcome.effect for outcome in outcomes) / (spread or 1)

    return sorted(screened, key=largest_effect, reverse=True)[:_MOST_SCREENED_DIRECTIONS]


def _leading_inputs(removals: list[Outcome], order: list[int]) -> list[int]:
    """The inputs whose values speak most for the direction, the strongest first.

    If none does, any value still may in another input, the usual one too, whose removal changed nothing.
    """
    effects = {outcome.trial.input: outcome.direction.sign * outcome.effect for outcome in removals}
    largest = max(effects.values())
    if largest > 0:
        leading = [number for number in order if effects.get(number, 0) >= _DONOR_SHARE * largest]
        return sorted(leading, key=effects.__getitem__, reverse=True)
    changed = [number for number in order if number in effects and effects[number] == largest]
    usual = [number for number in order[:_MOST_SCREENED] if number not in effects]
    return [number for pair in itertools.zip_longest(changed, usual) for number in pair if number is not None]


def _mixed_order(experiment: Experiment) -> list[int]:
    """The inputs in a random order, with the classes taking turns, so that a rare class is among the first too."""
    survey = experiment.survey
    by_answer: dict[Any, list[int]] = defaultdict(list)
    for number in survey.shuffled(f"trials {experiment.settings.seed}"):
        by_answer[survey.directions[number], survey.inputs[number].top_class.index].append(number)
    rounds = itertools.zip_longest(*by_answer.values())
    return [number for one_round in rounds for number in one_round if number is not None]


def _run_for_all_classes(
    experiment: Experiment, test: Test, trials: list[Trial], is_screening: bool = False
) -> list[Outcome]:
    """The trials' outcomes in each direction that the feature might push in."""
    survey = experiment.survey
    count = len(experiment.classes)

    def run(directions: Iterable[Direction]) -> list[Outcome]:
        listed = tuple(sorted(directions))
        return _run(experiment, test, [trial._replace(directions=listed) for trial in trials], is_screening)

    if count == 1 or survey.scores not in ("logits", "probabilities"):
        # Each output stands alone, so it may be pushed either way, and --target says which one matters.
        targets = [survey.inputs[0].target.index] if experiment.settings.target else range(count)
        return run(Direction(target, sign) for target in targets for sign in (1, -1))
    if count <= _MOST_CLASSES_TO_JUDGE_ALL:
        return run(Direction(target, 1) for target in range(count))
    answers = {one.top_class.index for one in survey.inputs} | {one.target.index for one in survey.inputs}
    outcomes = run(Direction(target, 1) for target in answers)
    new_answers = {outcome.after.top_index for outcome in outcomes if outcome.after} - answers
    if new_answers:
        outcomes += run(Direction(target, 1) for target in new_answers)
    return outcomes


def _run(experiment: Experiment, test: Test, trials: list[Trial], is_screening: bool = False) -> list[Outcome]:
    """A screening only chooses what to try next, so its edits are not counted as the test's."""
    if not trials:
        return []
    outcomes = experiment.run([trial._replace(must_reach_model=not is_screening) for trial in trials], suspects=1)
    if not is_screening:
        test.outcomes += outcomes.measured
    test.failures |= outcomes.failures
    return outcomes.measured


def _by_direction(outcomes: list[Outcome]) -> dict[Direction, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.direction].append(outcome)
    return dict(groups)


def _already_goes_that_way(outcome: Outcome) -> bool:
    return outcome.before is not None and outcome.before.leads == (outcome.direction.sign > 0)


def _verdict(experiment: Experiment, test: Test, suspect: Suspect, outcomes: list[Outcome], tests: int) -> Verdict:
    removals = [outcome for outcome in outcomes if outcome.trial.edit == "remove"]
    insertions = [outcome for outcome in outcomes if outcome.trial.edit == "insert"]
    into_other_classes = [outcome for outcome in insertions if not _already_goes_that_way(outcome)]
    if len(into_other_classes) >= _FEWEST_OF_OTHER_CLASSES:
        insertions = into_other_classes
    target = suspect.direction.target
    spread = score_spreads([outcome for outcome in test.outcomes if outcome.direction.target == target])[target]
    survey = experiment.survey
    one_flip_confirms = survey.editor.has_real_values and not any(one.is_random for one in survey.inputs)
    label = experiment.classes[target]
    return Verdict(suspect, removals + insertions, spread, tests, label, one_flip_confirms=one_flip_confirms)
