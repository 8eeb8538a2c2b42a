"""An answer's tokens as a server spells them, and where they lie in its text."""

import difflib
import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import InputError
from rle_cli.models.language.base import Reply, by_character, continued

UNREADABLE = "\ufffd"  # stands for bytes that are only a part of a character
SPECIAL_TOKEN = re.compile(r"<[^<>\s]{1,40}>|\[[A-Za-z]{3,8}\]")  # as in <s>, <|endoftext|> or [BOS]
EMPTY_PROMPT = "\n"  # stands for it, since a text's first token has no log-probability

_ANCHORS = ("\n", "a", "0", ".")  # of four kinds, so that one of them does not merge with what follows


class Token(NamedTuple):
    """`id` is None where the server does not give it."""

    piece: str
    id: int | None = None


Tokenize = Callable[[str], list[Token]]


def spelling_of(prompt: str, reply: Reply) -> str:
    """The text that follows the prompt. Nothing is put before the model's own answer."""
    return reply.text if reply.is_own else continued(prompt, reply.text)


def own_reply(text: str, tokens: Sequence[Token], has_ended: bool) -> Reply:
    """What the model wrote, up to its last token that is more than space, and without the token that ends it."""
    text = text.rstrip()
    kept = list(tokens)
    while kept and not _is_printed(kept[-1].piece.strip(), text):
        kept.pop()
    if kept:
        last = kept[-1].piece
        text += last[len(last.rstrip()) :]  # it may be ".\n"
    written = "".join(token.piece for token in kept)
    if written.lstrip() == text:  # some servers take the first token's space off the text
        text = written
    return Reply(text, is_own=True, tokens=tuple(kept) or None, has_ended=has_ended)


def _is_printed(piece: str, text: str) -> bool:
    if SPECIAL_TOKEN.fullmatch(piece):
        return text.endswith(piece)
    return bool(piece)


def prompt_and_answer(tokenize: Tokenize, prompt: str, reply: Reply) -> tuple[list[Token], list[Token]]:
    """The prompt's tokens as the model reads it alone, and the answer's as they follow those."""
    answer = spelling_of(prompt, reply)
    if not reply.is_own and prompt.strip(" "):  # a space belongs to the word after it
        whole = prompt + answer
        prompt = prompt.rstrip(" ")
        answer = whole[len(prompt) :]
    before = tokenize(prompt)
    if reply.tokens and all(token.id is not None for token in reply.tokens):
        return before, list(reply.tokens)
    # Tokenised alone, the answer would get the start token and the leading space of a new text.
    for anchor in (prompt, *_ANCHORS):
        start = before if anchor == prompt else tokenize(anchor)
        joined = tokenize(anchor + answer)
        if joined[: len(start)] == start and len(joined) > len(start):
            return before, joined[len(start) :]
    raise InputError("has an answer that the server's tokenizer cannot keep apart from the prompt")


def at_characters(pieces: Sequence[str], log_probabilities: Sequence[float], text: str) -> Array:
    """(len(text),) each token's log-probability at its last character."""
    return by_character(_ends(tuple(pieces), text), log_probabilities, len(text))


@functools.lru_cache(maxsize=8)  # every copy of an input has the same answer
def _ends(pieces: tuple[str, ...], text: str) -> list[int]:
    """Pieces need not spell the text: a tokenizer may normalise it, and split a character's bytes."""
    pieces = tuple(piece or UNREADABLE for piece in pieces)
    spelled = "".join(pieces)
    ends = np.cumsum([len(piece) for piece in pieces])
    if text in spelled:
        return (ends - spelled.index(text)).tolist()
    blocks = difflib.SequenceMatcher(None, spelled, text, autojunk=False).get_matching_blocks()
    in_text = {0: 0}  # by the position in the pieces
    for block in blocks:
        in_text[block.a] = block.b
        in_text[block.a + block.size] = block.b + block.size
    last_characters = np.interp(ends - 1, list(in_text), list(in_text.values()))
    return (last_characters.astype(int) + 1).tolist()
