"""A language model behind a server: its own answer to a prompt, and the log-probability of an answer."""

import contextlib
import re
from functools import partial
from typing import Any

from typing_extensions import override

from rle_cli.core import Advance, Array
from rle_cli.errors import InputError, UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.language.base import ANSWER_TOKENS, LanguageModel, Reply
from rle_cli.models.sources.servers import llama_cpp
from rle_cli.models.sources.servers.connection import Call, Connection, at
from rle_cli.models.sources.servers.echo import EchoScorer
from rle_cli.models.sources.servers.failures import Declined, Forbidden
from rle_cli.models.sources.servers.llama_cpp import ForcingScorer
from rle_cli.models.sources.servers.served import HARMLESS_PROMPT, SERVER_OPTIONS, Served
from rle_cli.models.sources.servers.tokens import EMPTY_PROMPT, SPECIAL_TOKEN, Token, own_reply, spelling_of
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions

Scorer = EchoScorer | ForcingScorer

_COMPLETIONS = "/completions"
_ABOUT_ECHO = re.compile(r"\becho\b|logprobs", re.I)
_ABOUT_CHAT = re.compile(r"\bchat\b|max_completion_tokens", re.I)
_ABOUT_UNKNOWN_FIELD = re.compile(r"return_token_ids|extra (field|input)|unrecogni[sz]ed|unknown field", re.I)
_LABELS_ADVICE = "Give --labels to explain its reply's first token"


class ServedModel(Served, LanguageModel):
    """How the server scores an answer is found out on the first prompt, and kept for the run."""

    takes_options = SERVER_OPTIONS | LanguageModel.takes_options

    def __init__(self, card: ModelCard, connection: Connection, settings: LoadingOptions) -> None:
        super().__init__(card, connection, settings)
        self.longest_answer = settings.answer_tokens or ANSWER_TOKENS
        sent = "The prompt was sent as plain text to complete. If the model has a chat format, put it in --template."
        self.notices = (Notice("preprocessing", sent),)
        self._scorer_types: list[type[Scorer]] = [EchoScorer, ForcingScorer]  # the one that worked last comes first
        self._takes_id_request = True
        self._is_added: dict[str, bool] = {}  # for a special token: whether the server starts every prompt with it
        self._reply: Reply | None = None  # the one that is being scored
        self._scorer: Scorer | None = None

    @override
    def for_input(self, original: Any, answer: str | None) -> Model:
        self._connection.check_alive(_COMPLETIONS, {"prompt": HARMLESS_PROMPT, "max_tokens": 1})
        self._begin_calls(original[0])
        self._reply = None
        return super().for_input(original, answer)

    @override
    def generate(self, prompt: str) -> Reply:
        call = Call(self._connection)
        request = {"prompt": self._as_sent(call, prompt), "max_tokens": self.longest_answer, "temperature": 0}
        try:
            reply = self._complete(call, request)
        except Declined as error:
            raise _with_advice(error) from None
        text = at(reply, "choices", 0, "text")
        if not isinstance(text, str):
            raise UsageError(f"{call.endpoint.url} gives no completions; does it end in /v1?")
        tokens = _written_tokens(call.aside(), request, reply)
        self.tokens_read += call.tokens
        has_ended = at(reply, "choices", 0, "finish_reason") != "length"
        return own_reply(text, tokens, has_ended)

    @override
    def score(self, prompts: list[str], reply: Reply, advance: Advance) -> Array:
        if reply != self._reply:
            self._reply = reply
            self._scorer = None
        tokens_before = self._calls.tokens
        subject = [reply.text, reply.is_own, reply.tokens]
        scores = self._calls.score(partial(self._score_one, reply=reply), subject, prompts, advance)
        self.tokens_read += self._calls.tokens - tokens_before
        return scores.reshape(len(prompts), len(reply.text))

    def _complete(self, call: Call, request: dict[str, Any]) -> Any:
        """`return_token_ids` is vLLM's. Most other servers ignore it, and a few refuse what they do not know."""
        if self._takes_id_request:
            try:
                return call.post(_COMPLETIONS, **request, logprobs=1, return_token_ids=True)
            except Declined as error:
                if not _ABOUT_UNKNOWN_FIELD.search(str(error)):
                    raise
        reply = call.post(_COMPLETIONS, **request, logprobs=1)
        self._takes_id_request = False
        return reply

    def _score_one(self, call: Call, prompt: str, reply: Reply) -> Array:
        """(the answer's characters,)"""
        prompt = self._as_sent(call, prompt, spelling_of(prompt, reply))
        if self._scorer is None:
            return self._choose_scorer(call, prompt, reply)
        scores = self._scorer.score(call, prompt)
        if scores is None:
            raise InputError("the server stopped giving log-probabilities")
        return scores

    def _choose_scorer(self, call: Call, prompt: str, reply: Reply) -> Array:
        """Keep the first scorer that works, and give its scores."""
        refusal = None
        for scorer_type in list(self._scorer_types):
            scorer = scorer_type(reply)
            attempt = call.aside()
            try:
                scores = scorer.score(attempt, prompt)
            except Forbidden:
                raise
            except Declined as error:
                refusal = refusal or error
                continue
            if scores is not None:
                self._scorer = scorer
                self._scorer_types.sort(key=lambda other: other is not scorer_type)
                call.tokens += attempt.tokens
                return scores
        if refusal and not _ABOUT_ECHO.search(str(refusal)):
            raise _with_advice(refusal)
        said = f" ({refusal})" if refusal else ""
        raise UsageError(
            f"{call.endpoint.url} cannot score an answer: it has no `echo` with `logprobs`{said}, and no way to "
            f"force a token. {_LABELS_ADVICE}"
        )

    def _as_sent(self, call: Call, prompt: str, answer: str = "") -> str:
        """A chat format often spells the start token. Where the server adds that too, the model would get two."""
        special = SPECIAL_TOKEN.match(prompt)
        if special and not prompt.startswith(2 * special[0]):
            if special[0] not in self._is_added:
                self._find_whether_added(call.aside(), special[0], prompt + answer)
            if self._is_added.get(special[0]):
                prompt = prompt.removeprefix(special[0])
        return prompt or EMPTY_PROMPT

    def _find_whether_added(self, call: Call, special: str, text: str) -> None:
        for scorer_type in self._scorer_types:
            with contextlib.suppress(Declined):  # the request that follows will say why
                pieces = scorer_type.pieces_of(call, text)
                if pieces:
                    self._is_added[special] = pieces[:2] == [special, special]
                    return


def _written_tokens(call: Call, request: dict[str, Any], reply: Any) -> list[Token]:
    """Empty if the server does not give them."""
    if at(reply, "choices", 0, "logprobs", "content", 0, "id") is not None:
        return llama_cpp.written_tokens(call, request, reply)
    pieces = at(reply, "choices", 0, "logprobs", "tokens") or []
    ids = at(reply, "choices", 0, "token_ids") or []
    if len(ids) != len(pieces):
        return [Token(piece) for piece in pieces]
    return [Token(piece, one) for piece, one in zip(pieces, ids, strict=True)]


def _with_advice(error: Declined) -> Declined:
    if _ABOUT_CHAT.search(str(error)):
        return type(error)(f"{error}. {_LABELS_ADVICE}")
    return error
