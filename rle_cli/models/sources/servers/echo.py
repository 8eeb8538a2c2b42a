"""Scoring an answer on a server that echoes a prompt with its tokens' log-probabilities, as vLLM does.

`text_offset` is never read. vLLM counts it in decoded tokens, which need not spell the text that was sent, and
SGLang gives -1.
"""

from dataclasses import dataclass

from rle_cli.core import Array
from rle_cli.errors import InputError
from rle_cli.models.language.base import Reply
from rle_cli.models.sources.servers.connection import Call, at
from rle_cli.models.sources.servers.failures import Declined
from rle_cli.models.sources.servers.tokens import (
    EMPTY_PROMPT,
    UNREADABLE,
    Token,
    at_characters,
    prompt_and_answer,
    spelling_of,
)


@dataclass(frozen=True)
class Echo:
    """The tokens of what was sent, without the one that the server went on to write."""

    pieces: list[str]
    log_probabilities: list[float]  # but None for the first


def echo(call: Call, prompt: str | list[int]) -> Echo | None:
    """None from a server that ignores `echo`."""
    # Not every server takes max_tokens=0.
    reply = call.post("/completions", prompt=prompt, echo=True, logprobs=1, max_tokens=1, temperature=0)
    pieces = at(reply, "choices", 0, "logprobs", "tokens")
    values = at(reply, "choices", 0, "logprobs", "token_logprobs")
    if not isinstance(pieces, list) or not isinstance(values, list) or not 2 <= len(pieces) == len(values):
        return None
    written = at(reply, "usage", "completion_tokens")
    if isinstance(prompt, list):
        written = len(pieces) - len(prompt)
    elif not isinstance(written, int):
        written = 0 if "".join(pieces).endswith(prompt) else 1
    elif written == 0 and pieces[-1] and "".join(piece or "" for piece in pieces[:-1]).endswith(prompt):
        written = 1  # its count leaves out a token that plainly follows the prompt
    if written not in (0, 1):
        return None
    sent = len(pieces) - written
    return Echo([piece or "" for piece in pieces[:sent]], values[:sent])


def _count_spelling(pieces: list[str], ending: str) -> int | None:
    """How many of the last pieces it takes to spell an ending. None if they do not, or if its start is in doubt."""
    if not "".join(pieces).endswith(ending):
        return None
    first = len(pieces)
    length = 0
    while length < len(ending):
        first -= 1
        length += len(pieces[first])
    if first > 0 and pieces[first - 1] in ("", UNREADABLE):  # it may be the start of the ending's first character
        return None
    return len(pieces) - first


class EchoScorer:
    """Scores one answer, at one request a prompt as long as the text tokenises as it should."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._written = [token.piece for token in reply.tokens or ()]
        self._has_ids = any(token.id is not None for token in reply.tokens or ())
        self._first_pieces: list[str] = []  # the answer's after the first prompt, which is the untouched one

    @staticmethod
    def pieces_of(call: Call, text: str) -> list[str] | None:
        """The tokens that the model gets for a text."""
        echoed = echo(call, text)
        return echoed.pieces if echoed else None

    def score(self, call: Call, prompt: str) -> Array | None:
        """(the answer's characters,), or None from a server that does not echo."""
        echoed = echo(call, prompt + spelling_of(prompt, self._reply))
        if echoed is None:
            return None
        count = self._count_answer_tokens(call, prompt, echoed)
        if count is None or not self._is_scorable(echoed, count, prompt):
            echoed, count = self._echo_ids(call, prompt)
        self._first_pieces = self._first_pieces or echoed.pieces[-count:]
        return at_characters(echoed.pieces[-count:], echoed.log_probabilities[-count:], self._reply.text)

    def _count_answer_tokens(self, call: Call, prompt: str, echoed: Echo) -> int | None:
        """How many of the last tokens are the answer's. None if one has more of the prompt than its last space."""
        answer = spelling_of(prompt, self._reply)
        count = _count_spelling(echoed.pieces, answer)
        if count is not None:
            of_prompt = "".join(echoed.pieces[-count:]).removesuffix(answer)
            return None if of_prompt.strip() else count
        if self._first_pieces and echoed.pieces[-len(self._first_pieces) :] == self._first_pieces:
            return len(self._first_pieces)
        # The pieces do not spell the answer, so the prompt's own tokens have to show where it starts.
        alone = echo(call, prompt if self._reply.is_own else prompt.rstrip(" ") or prompt)
        if alone is None:
            return None
        are_alike = [one == other for one, other in zip(alone.pieces, echoed.pieces, strict=False)]
        shared = [*are_alike, False].index(False)
        if "".join(alone.pieces[shared:]).strip():
            return None
        return len(echoed.pieces) - shared

    def _is_scorable(self, echoed: Echo, count: int, prompt: str) -> bool:
        """Whether the last tokens have scores and, if the model wrote the answer, are those that it wrote."""
        if count == 0 or None in echoed.log_probabilities[-count:]:
            return False
        pieces = echoed.pieces[-count:]
        if not self._written:
            return True
        if prompt == EMPTY_PROMPT and not self._has_ids:  # rle put that line break there, so it may merge
            return True
        if "".join(pieces) == "".join(self._written):
            return pieces == self._written
        if prompt[-1].isspace() and pieces[0].endswith(prompt[-1] + self._written[0]):
            return False  # the first has taken the prompt's last space
        return count == len(self._written)  # a server may spell a prompt's tokens and a reply's differently

    def _echo_ids(self, call: Call, prompt: str) -> tuple[Echo, int]:
        """Send token ids, which no tokenizer can merge. Also gives how many are the answer's."""

        def tokenize(text: str) -> list[Token]:
            ids = at(call.post(f"{call.endpoint.root}/tokenize", prompt=text), "tokens")
            if not isinstance(ids, list) or not ids:
                raise self._cannot_keep_tokens()
            return [Token("", one) for one in ids]

        try:
            before, answer = prompt_and_answer(tokenize, prompt, self._reply)
            echoed = echo(call, [token.id for token in before + answer if token.id is not None])
        except Declined:
            raise self._cannot_keep_tokens() from None
        if echoed is None or not self._is_scorable(echoed, len(answer), prompt):
            raise self._cannot_keep_tokens()
        return echoed, len(answer)

    def _cannot_keep_tokens(self) -> InputError:
        if self._reply.is_own:
            return InputError(
                "gets an answer that this server reads back as other tokens than the model wrote, and it takes no "
                "token ids; end --template with a fixed word, or give the text with --answer"
            )
        return InputError(
            "has an answer whose start this server merges with the prompt's last token, and it takes no token ids; "
            "start the answer with a space, or end --template with a line break"
        )
