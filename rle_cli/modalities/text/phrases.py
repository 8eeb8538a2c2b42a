"""Where a reader would end a phrase."""

import itertools

import regex

Span = tuple[int, int]

_PHRASE_WORDS = 8  # a longer clause is split, so that a phrase can be read at a glance
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}…–—][\p{Pe}\p{Pf}\"']*$")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"']*$")
_ABBREVIATION = regex.compile(r"\p{Lu}\p{Ll}{0,3}|\p{L}(\.\p{L})+|vs|etc|cf")
_ACROSS_SENTENCES = 3  # two phrases are joined across a full stop only if they are so many times shorter than others

# How well a long clause is cut before a word. The words are English; other languages are cut in the middle.
_OPENS_CLAUSE = regex.compile(
    "and|but|or|so|yet|because|although|though|while|whereas|if|unless|until|when|where|which|who|whose|that|since"
)
_OPENS_PHRASE = regex.compile(
    "about|after|against|as|at|before|between|by|despite|during|for|from|in|into|like|on|over|than|through|to|under|"
    "with|without"
)
_NEEDS_NEXT = regex.compile("a|an|the|of|my|your|his|its|our|their|no|not|never|very|too|more|most|less|.*n['’]t")
_CLAUSE_BONUS = 3.0
_PHRASE_BONUS = 2.0
_BROKEN_PENALTY = 5.0
_OFF_CENTRE_PENALTY = 5.0  # for a cut at the very end; it falls to 0 in the middle


def phrase_ends(text: str, words: list[Span], sentence_ends: set[int]) -> set[int]:
    """The words that end a phrase: each clause's last, and within a long clause, those before its best joints."""
    ends = sentence_ends | {k for k in range(len(words)) if _ends_clause(text, words, k)}
    joints = [0.0, *(_joint(text, left, right) for left, right in itertools.pairwise(words))]  # before each word
    clauses = list(itertools.pairwise([0, *sorted(end + 1 for end in ends), len(words)]))
    while clauses:
        start, stop = clauses.pop()
        if stop - start > _PHRASE_WORDS:
            cut = _best_cut(joints, start, stop)
            ends.add(cut - 1)
            clauses += [(start, cut), (cut, stop)]
    return ends


def joined_length(text: str, left: Span, right: Span) -> int:
    """What two neighbouring phrases count for, when the shortest two are to be joined."""
    length = right[1] - left[0]
    ends_sentence = _SENTENCE_END.search(text[max(left[0], left[1] - 4) : left[1]]) or "\n" in text[left[1] : right[0]]
    return _ACROSS_SENTENCES * length if ends_sentence else length


def _ends_clause(text: str, words: list[Span], k: int) -> bool:
    start, end = words[k]
    follows_closely = k > 0 and words[k - 1][1] == start
    if text[start:end] == "." and follows_closely and _ABBREVIATION.fullmatch(text[slice(*words[k - 1])]):
        return False  # if it ends a sentence too, that is known
    return bool(_CLAUSE_END.search(text[start:end]))


def _best_cut(joints: list[float], start: int, stop: int) -> int:
    """The first word of the second piece. Each piece gets two words or more."""
    middle = (start + stop) / 2
    half = (stop - start) / 2
    return max(range(start + 2, stop - 1), key=lambda k: joints[k] - _OFF_CENTRE_PENALTY * abs(k - middle) / half)


def _joint(text: str, left: Span, right: Span) -> float:
    """How well a clause is cut between two neighbouring words."""
    before = text[slice(*left)].casefold()
    after = text[slice(*right)].casefold()
    is_attached = left[1] == right[0] and not (before[-1].isalnum() and after[0].isalnum())  # as a bracket is
    leads_on = any(words.fullmatch(before) for words in (_NEEDS_NEXT, _OPENS_PHRASE, _OPENS_CLAUSE))
    if is_attached or leads_on or before == "." or after[0] in "'’":
        return -_BROKEN_PENALTY
    if _OPENS_CLAUSE.fullmatch(after) or after[0] in "([“":
        return _CLAUSE_BONUS
    if _OPENS_PHRASE.fullmatch(after):
        return _PHRASE_BONUS
    return 0.0
