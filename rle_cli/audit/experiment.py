"""Having an audit's trials made by the run's model, and keeping count of the calls and the failures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rle_cli.audit import interventions
from rle_cli.audit.editor import Feature, Features
from rle_cli.audit.survey import Survey
from rle_cli.audit.trials import Outcome, Trial
from rle_cli.core import Array, Example
from rle_cli.errors import InputError
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.planning import Plan
from rle_cli.runtime.runner import Runner
from rle_cli.settings import Settings


class Outcomes(NamedTuple):
    """What came of some trials."""

    measured: list[Outcome]
    failures: dict[str, str]  # the error of each input whose edits failed


class Experiment:
    """The inputs of a survey, and the model that their edited copies go to."""

    def __init__(self, runner: Runner, plan: Plan, settings: Settings, survey: Survey) -> None:
        self.settings = settings
        self.survey = survey
        self.calls = 0
        self.failures: dict[str, str] = {}  # of all trials so far
        self._runner = runner
        self._card = plan.groups[0].card
        self._items = {item.name: item for item in plan.items}
        self._values: dict[tuple[int, Feature], Any] = {}

    def features_named(self, name: str) -> list[Features]:
        """What a user's name may mean, going by the first input that can be read."""
        for item in self._items.values():
            try:
                return self._call(interventions.find_features, item.read(), name)
            except InputError:  # the run reports it
                continue
        return []

    def example(self, number: int) -> Example:
        """One of the survey's inputs, read again."""
        return self._items[self.survey.inputs[number].name].read()

    @cached_property
    def classes(self) -> list[str]:
        """The names of all the model's classes or outputs, also of those that no input gets."""
        if self._card.labels:
            return self._card.labels
        names = self._call(interventions.read_classes, self.example(0), None)
        self.calls += 1
        return names

    def values(self, number: int, features: Sequence[Feature]) -> tuple[Any, ...]:
        """An input's value of each feature, or None where it lacks one."""
        unread = [feature for feature in features if (number, feature) not in self._values]
        if unread:
            values = self._call(interventions.read_values, self.example(number), unread)
            for feature, value in zip(unread, values, strict=True):
                self._values[number, feature] = value
        return tuple(self._values[number, feature] for feature in features)

    def background_values(self, features: Features) -> list[tuple[Any, ...]]:
        """Values of the features that span the background's range, which may be wider than the inputs'."""
        return self._call(interventions.read_background_values, self.example(0), features)

    def run(self, trials: list[Trial], suspects: int) -> Outcomes:
        """Make the trials of so many suspects, an input at a time. One whose edits fail does not stop the others."""
        by_input = defaultdict(list)
        for trial in self._with_donors_values(trials):
            by_input[trial.input].append(trial)
        outcomes = Outcomes([], {})
        self._runner.watcher.testing(suspects, len(by_input))
        for number, own in sorted(by_input.items()):
            try:
                measured, calls = self._call(interventions.intervene, self.example(number), own)
            except InputError as error:
                outcomes.failures[self.survey.inputs[number].name] = str(error)
            else:
                outcomes.measured.extend(measured)
                self.calls += calls
            self._runner.watcher.tested()
        self.failures |= outcomes.failures
        return outcomes

    def show(self, trial: Trial) -> str | Array:
        """A trial's edited input for the reader: a text, or an (H, W, 3) picture."""
        return self._call(interventions.show, self.example(trial.input), trial)

    def _with_donors_values(self, trials: list[Trial]) -> list[Trial]:
        wanted: dict[int, set[Feature]] = defaultdict(set)
        for trial in trials:
            if trial.donor is not None:
                wanted[trial.donor].update(trial.features)
        for donor, features in wanted.items():  # so that each donor is read once
            self.values(donor, list(features))
        return [
            trial if trial.donor is None else trial._replace(values=self.values(trial.donor, trial.features))
            for trial in trials
        ]

    def _call(self, task: Callable[..., Any], example: Example, argument: Any) -> Any:
        settings = self.settings
        if self.survey.inputs:
            # The outputs are read as the explanations read them. A few edits alone could pass for probabilities.
            settings = settings.replace(scores=self.survey.scores)
        return self._runner.backend.call(task, (Job(example, settings, self._card), argument))
