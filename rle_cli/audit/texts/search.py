"""Looking for suspects in texts: each thing that recurs is deleted from a few texts that have it."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from rle_cli.audit.cues import ITS_ONLY_VALUE
from rle_cli.audit.experiment import Edits
from rle_cli.audit.nesting import redundant
from rle_cli.audit.screening import Candidate, Screen
from rle_cli.audit.survey import Survey
from rle_cli.audit.suspects import Suspect
from rle_cli.audit.texts import recurrence
from rle_cli.audit.texts.cues import LINKS, NUMBERS, Word, WordPair, without_words
from rle_cli.audit.texts.editor import Text, free_texts
from rle_cli.audit.texts.properties import WHOLE_TEXT, FieldAlone
from rle_cli.audit.texts.recurrence import FEWEST_HOLDERS, Holders
from rle_cli.core import Array
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.findings import FindingKind

# The counts are for 100 texts, and grow with the set. With the rest, screening takes about 14 calls a text.
_WORD_CALLS = 900
_POOLED_SHARE = 0.45  # of those, if there are too many words to delete each on its own
_WORDS_IN_A_POOL = 16  # among more, a strong word would be lost in the others' effects
_PHRASES = 80
_LINES = 20
_PAIRS = 20
_WORDS_FOR_PAIRS = 10
_MOST_TRIALS = 6  # of one word or phrase
_TRIALS_IF_IT_VARIES = 8  # as lines, classes of words and properties do
_TEXTS_READ = 2000  # for words; it bounds the memory
_TEXTS_READ_FOR_PHRASES = 1000
_SUSPECTS = 26  # about as many findings as anyone reads
_PLACES: dict[FindingKind, int] = {"line": 4, "phrase": 4, "property": 3, "pair": 2}  # words get the rest


def search(screen: Screen) -> list[Suspect]:
    """The suspects to test."""
    experiment = screen.experiment
    numbers = screen.survey.numbers
    for_words = numbers if screen.is_thorough else numbers[:_TEXTS_READ]
    words = recurrence.recurring_words(experiment.read(recurrence.words_of, for_words))
    texts = dict(experiment.read(lambda content: content, numbers[:_TEXTS_READ_FOR_PHRASES]))
    word_candidates, screened = _word_candidates(screen, words)
    candidates = [*word_candidates, *_longer_candidates(screen, texts), *_property_candidates(texts)]
    suspects = screen.run(candidates, "Screening what recurs")
    screen.counts["word"] = screened
    suspects += screen.run(_pair_candidates(screen, suspects))

    among = _among(len(for_words), screen.survey)
    which = "words" if screened == len(words) else f"the {screened:,} commonest of the {len(words):,} words"
    screen.scope |= {
        "word": f"{which} that are in at least two of the {among}",
        "phrase": f"the phrases that recur most in the {_among(len(texts), screen.survey)}",
        "line": f"the lines that recur most in the {_among(len(texts), screen.survey)}, such as headers and signatures",
        "pair": "pairs of the strongest words",
        "property": "numbers, links, length and case",
    }
    if any(isinstance(candidate.cue, FieldAlone) for candidate in candidates):
        screen.scope["property"] = "numbers, links, length, case, and each field alone"

    dropped = _weaker_fields(suspects)
    if not screen.is_thorough:
        dropped |= redundant({suspect: suspect.size for suspect in suspects}, is_tested=False)
    return screen.choose((suspect for suspect in suspects if suspect not in dropped), _PLACES, _SUSPECTS)


def _among(read: int, survey: Survey) -> str:
    return "inputs" if read == len(survey.inputs) else counted(read, "sampled input")


def _word_candidates(screen: Screen, words: dict[str, Holders]) -> tuple[list[Candidate], int]:
    """Those that are deleted one by one, and how many were screened in any way."""
    calls = int(_WORD_CALLS * screen.survey.growth)
    if screen.is_thorough or sum(min(len(holders) / 2, 2) for holders in words.values()) <= calls:
        count = int(np.clip(calls // max(len(words), 1), 2, _MOST_TRIALS))
        return [Candidate(Word(word), holders, trials=count) for word, holders in words.items()], len(words)

    pooled_calls = int(_POOLED_SHARE * calls)
    words = dict(itertools.islice(words.items(), pooled_calls * _WORDS_IN_A_POOL // 2))
    effects = _pooled_effects(screen, words, pooled_calls)
    by_effect = sorted(words, key=lambda word: -effects.get(word, 0))
    by_association = sorted(words, key=lambda word: -_association(screen.survey, words[word]))
    # Half of the short list comes from the pools. The rest are words that go with an answer, and the commonest.
    turns = itertools.chain.from_iterable(zip(by_effect[::2], by_association, by_effect[1::2], words, strict=False))
    short_list = list(dict.fromkeys(turns))[: (calls - pooled_calls) // 2]
    return [Candidate(Word(word), words[word]) for word in short_list], len(words)


def _pooled_effects(screen: Screen, words: dict[str, Holders], calls: int) -> dict[str, float]:
    """Group testing: each word is deleted from two texts, each time with other words, and gets the lesser effect.

    The two are among the texts that would propose the word, so its test is still on others.
    """
    by_text = defaultdict(list)
    for word, holders in words.items():
        for number in holders[: min(math.ceil(len(holders) / 2), 2)]:
            by_text[number].append(word)
    # Each text's last pool is half full on average.
    size = math.ceil(sum(map(len, by_text.values())) / max(calls - len(by_text) / 2, calls / 2))
    pools = {}
    for number, own in by_text.items():
        np.random.default_rng((screen.experiment.settings.seed, number)).shuffle(own)
        pools[number] = [own[start : start + size] for start in range(0, len(own), size)]

    survey = screen.survey
    lesser: dict[str, Array] = {}
    edits = {number: _deleting(own) for number, own in pools.items()}
    for number, scored in screen.experiment.measure(edits, "Screening words in groups"):
        effects = ((scored.scores[0] - scored.scores[1:]) / survey.units)[:, survey.scorer.searched]
        for pool, effect in zip(pools[number], effects, strict=True):
            for word in pool:
                lesser[word] = np.minimum(lesser.get(word, effect), effect)
    # A word in one pool only cannot be told from its neighbours, so it counts for less.
    return {word: float(effect.max()) * (1 if len(words[word]) > 2 else 0.5) for word, effect in lesser.items()}


def _deleting(pools: list[list[str]]) -> Edits:
    def edits(content: Text) -> Iterator[Text]:
        yield content
        for pool in pools:
            yield without_words(content, pool)

    return edits


def _association(survey: Survey, holders: Holders) -> float:
    """By how many standard errors the inputs that have a word favour one answer. It takes no model call."""
    largest = 0.0
    for direction, count in Counter(survey.inputs[number].direction for number in holders).items():
        share = survey.answer_counts[direction] / len(survey.inputs)
        expected = len(holders) * share
        largest = max(largest, (count - expected) / math.sqrt(expected * (1 - share) + 1))
    return largest


def _longer_candidates(screen: Screen, texts: dict[int, Text]) -> list[Candidate]:
    growth = screen.survey.growth
    most_lines = None if screen.is_thorough else int(_LINES * growth)
    lines = dict(itertools.islice(recurrence.recurring_lines(texts).items(), most_lines))
    candidates = []
    for line, holders in lines.items():
        candidates.append(Candidate(line, holders, trials=_TRIALS_IF_IT_VARIES if line.varies else _MOST_TRIALS // 2))
    for phrase, holders in recurrence.recurring_phrases(texts, int(_PHRASES * growth)).items():
        if not any(phrase.name == line.name.lower() for line in lines):
            candidates.append(Candidate(phrase, holders))
    return candidates


def _property_candidates(texts: dict[int, Text]) -> list[Candidate]:
    candidates = [Candidate(cue, [], [ITS_ONLY_VALUE], _TRIALS_IF_IT_VARIES) for cue in WHOLE_TEXT]
    for cue in (NUMBERS, LINKS, *fields_alone(list(texts.values()))):
        holders = [number for number, content in texts.items() if cue.value_in(content) is not None]
        if len(holders) >= FEWEST_HOLDERS:
            candidates.append(Candidate(cue, holders, trials=_TRIALS_IF_IT_VARIES))
    return candidates


def fields_alone(texts: list[Text]) -> list[FieldAlone]:
    """One for each field that differs among the inputs, if several do."""
    values = defaultdict(set)
    for content in texts:
        for field, text in free_texts(content).items():
            values[field].add(text)
    differing = [field for field, own in values.items() if len(own) > 1]
    return list(map(FieldAlone, differing)) if len(differing) > 1 else []


def _weaker_fields(suspects: list[Suspect]) -> set[Suspect]:
    """Any field that matters takes some of the answer along. Only the strongest can be deciding alone."""
    fields = sorted((one for one in suspects if isinstance(one.cue, FieldAlone)), key=lambda one: -one.size)
    return set(fields[1:])


def _pair_candidates(screen: Screen, suspects: list[Suspect]) -> list[Candidate]:
    """Deleting either word of a pair undoes it, so both are among the strongest words."""
    words = sorted((one for one in suspects if isinstance(one.cue, Word)), key=lambda one: -one.promise)
    strongest = sorted(words[:_WORDS_FOR_PAIRS], key=lambda one: one.cue.name)
    candidates = []
    for first, second in itertools.combinations(strongest, 2):
        holders = sorted(set(first.holders).intersection(second.holders))
        if len(holders) >= FEWEST_HOLDERS:
            candidates.append(Candidate(WordPair(first.cue, second.cue), holders))
    candidates.sort(key=lambda candidate: -len(candidate.holders))
    return candidates[: int(_PAIRS * screen.survey.growth)]
