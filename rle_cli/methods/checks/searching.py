"""Searches that share the model's batches.

A search is a generator. It yields the (m, n) layouts that it wants tried, is sent the model's answers, and returns
what it found. A call to a tabular model costs about the same for one row as for hundreds, so searches run in step.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rle_cli.core import Answers, Array, Editor

Found = TypeVar("Found")
Search = Generator[Array, Answers, Found]


@dataclass(frozen=True)
class Goal:
    """What an edit has to do: make one target the model's answer, or make it cease to be."""

    target: int
    should_lead: bool

    @property
    def direction(self) -> int:
        """The way in which the target's score should move."""
        return 1 if self.should_lead else -1

    def is_met(self, answers: Answers) -> Array:
        """(m,)"""
        return answers.asked & (answers.leads[:, self.target] == self.should_lead)

    def progress(self, answers: Answers) -> Array:
        """(m,) the score, signed so that more is nearer the goal; −∞ for an edit that was not asked."""
        return np.where(answers.asked, self.direction * answers.scores[:, self.target], -np.inf)


def run_together(editor: Editor, searches: Sequence[Search[Found]]) -> list[Found]:
    """What each search found. When the calls run out within a batch, the earlier searches are served first."""
    found: dict[int, Found] = {}
    replies: dict[int, Answers | None] = dict.fromkeys(range(len(searches)))
    while replies:
        requests = {}
        for number, reply in replies.items():
            try:
                requests[number] = searches[number].send(reply)  # type: ignore[arg-type]  # None starts it
            except StopIteration as ending:
                found[number] = ending.value
        replies = {}
        if requests:
            answers = editor.ask(np.vstack(list(requests.values())))
            start = 0
            for number, layouts in requests.items():
                replies[number] = answers[start : start + len(layouts)]
                start += len(layouts)
    return [found[number] for number in range(len(searches))]
