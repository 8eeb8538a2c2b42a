"""The fewest words to replace, so that a goal is met and the text still reads naturally.

Each round replaces one more word. The replacer proposes words for the gaps of the most telling ones. The model scores
each proposal alone, which is cheap and shows which way it leans, and then the most promising ones in the text.
"""

from typing import NamedTuple

import numpy as np

from rle_cli.core import Answers, Array, Check, Editor, Gap, NewWords, WordSource, field_numbers, untouched_layout
from rle_cli.methods.checks.searching import Goal
from rle_cli.methods.checks.tuning import TUNING


class _Swap(NamedTuple):
    parts: tuple[int, ...]  # one word, or all its copies
    word: str
    log_probability: float


class FewestWords:
    """The search for one target of one text."""

    def __init__(self, editor: Editor, replacer: WordSource, goal: Goal, attributions: Array) -> None:
        self._editor = editor
        self._parts = editor.parts
        self._replacer = replacer
        self._goal = goal
        self._gains = -goal.direction * attributions  # (n,) how much nearer the goal it is without each word
        self._whole = untouched_layout(len(attributions))

    def search(self, most_words: int) -> Check | None:
        """A replacement of at most so many words, or the nearest miss. None if no word could be tried."""
        words: NewWords = {}
        while len(words) < most_words:
            swaps = self._most_promising(self._proposed_swaps(words, most_words - len(words)))
            tries = [{**words, **self._spelled(swap)} for swap in swaps]
            if not tries:
                break
            answers = self._ask(tries)
            working = np.flatnonzero(self._goal.is_met(answers))
            if len(working):
                best = min(working, key=lambda row: (len(tries[row]), -swaps[row].log_probability))
                return self._check(self._put_back(tries[best]), found=True)
            if not answers.asked.any():
                break
            words = tries[self._goal.progress(answers).argmax()]
        return self._check(words, found=False) if words else None

    def _proposed_swaps(self, words: NewWords, room: int) -> list[_Swap]:
        """For the most telling words that are left, in the text as it is by now."""
        names = self._parts.names
        free = [part for part in replaceable_parts(names) if part not in words]
        chosen = sorted(free, key=lambda part: -self._gains[part])[: TUNING.gaps]
        if not chosen or self._editor.calls_left <= len(words):
            return []
        text = self._parts.reworded(words)
        gaps = [Gap(text.original[:start], text.original[end:]) for start, end in text.places[chosen].tolist()]
        swaps = []
        for part, proposals in zip(chosen, self._replacer.propose(gaps, TUNING.words_per_gap), strict=True):
            copies = tuple(other for other in free if names[other].casefold() == names[part].casefold())
            places = dict.fromkeys([(part,), copies] if len(copies) <= room else [(part,)])
            for word, log_probability in proposals:
                is_likely = log_probability >= proposals[0].log_probability + np.log(TUNING.least_likelihood)
                if is_likely and word.casefold() != names[part].casefold():
                    swaps += [_Swap(parts, word, log_probability) for parts in places]
        return swaps

    def _most_promising(self, swaps: list[_Swap]) -> list[_Swap]:
        """By what the old words' going and the new word's coming would do, if the two added up."""
        count = min(TUNING.tries_per_round, max(self._editor.calls_left // 4, 1))
        room = min(TUNING.most_screened, self._editor.calls_left // 2)
        swaps = sorted(swaps, key=lambda swap: -swap.log_probability)
        fields = field_numbers(self._parts.geometry)
        screened: dict[tuple[str, int], int] = {}  # a part to stand in, by the word and its field
        for swap in swaps:
            if len(screened) < room:
                screened.setdefault((swap.word, fields[swap.parts[0]]), swap.parts[0])
        if not screened:
            return swaps[:count]
        # The word alone in its field, and the other fields as they are.
        present = np.array([(fields != fields[part]) | (self._whole == part) for part in screened.values()])
        alone = [{part: word} for (word, _), part in screened.items()]
        progress = self._goal.progress(self._editor.ask(self._parts.check_layout(present), alone))
        lean = dict(zip(screened, progress.tolist(), strict=True))

        def promise(swap: _Swap) -> float:
            return self._gains[list(swap.parts)].sum() + lean.get((swap.word, fields[swap.parts[0]]), -np.inf)

        return sorted(swaps, key=promise, reverse=True)[:count]

    def _put_back(self, words: NewWords) -> NewWords:
        """A subset that works, and that stops working if any one of its words is put back."""
        while len(words) > 1:
            tries = [{other: word for other, word in words.items() if other != part} for part in words]
            working = np.flatnonzero(self._goal.is_met(self._ask(tries)))
            if not len(working):
                break
            words = tries[working[0]]
        return words

    def _spelled(self, swap: _Swap) -> NewWords:
        return {part: _in_case_of(self._parts.names[part], swap.word) for part in swap.parts}

    def _ask(self, tries: list[dict[int, str]]) -> Answers:
        return self._editor.ask(np.tile(self._whole, (len(tries), 1)), tries)

    def _check(self, words: NewWords, found: bool) -> Check:
        members = sorted(words)
        prediction = self._editor.predictions(self._whole, words)[self._goal.target]
        edited = self._parts.reworded(words).edited_input(Check("remove", [], prediction, found))
        assert edited is not None
        edited = edited.replace(replacements=[words[part] for part in members], replacer=self._replacer.name)
        return Check("replace", members, prediction, found, edited)


def replaceable_parts(names: list[str]) -> list[int]:
    """Those that are one word, and no phrase, number or sign."""
    return [part for part, name in enumerate(names) if name[0].isalpha() and len(name.split()) == 1]


def _in_case_of(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    if old[0].isupper():
        return new[0].upper() + new[1:]
    return new
