"""What a server can tell of a prompt: an answer's log-probability, or its first token's over --labels."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rle_cli.core import Advance, Array
from rle_cli.errors import InputError, UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.labels import read_labels
from rle_cli.models.language.base import ANSWER_TOKENS, LanguageModel, Reply, by_character, continued, is_one_prompt
from rle_cli.models.source import SERVER_PREFIX
from rle_cli.models.sources.servers.connection import Connection, Refused
from rle_cli.notices import Notice
from rle_cli.settings import Settings

_OPTIONS = frozenset({"endpoint", "concurrency", "timeout"})
_TOP_TOKENS = 20  # the most that hosted models give
_CHARACTERS_A_TOKEN = 4


def load_served(name: str, settings: Settings) -> Model:
    connection = Connection(name.removeprefix(SERVER_PREFIX), settings)
    # A server does not say which weights it runs, so its address has to stand for them.
    if settings.labels:
        return FirstToken(ModelCard(name, connection.endpoint, "text", scores="probabilities"), connection, settings)
    return ServedModel(ModelCard(name, connection.endpoint, "text", generates=True), connection, settings)


class _Served(Model):
    engine, device, is_paid, usual_unit = "server", "remote", True, "sentence"
    _connection: Connection

    def takes_whole(self, given: Any) -> bool:
        return is_one_prompt(given)  # the server itself refuses a long one

    def finish(self) -> dict[str, Any]:
        self._connection.end()
        return {}

    def cost(self, original: Any, calls: int) -> dict[str, int]:
        return {"requests": calls + 1, "tokens": (calls + 1) * len(original[0]) // _CHARACTERS_A_TOKEN}


class FirstToken(_Served):
    """A classifier: the labels' shares among the likeliest first tokens of a chat's reply."""

    takes_options = _OPTIONS

    def __init__(self, card: ModelCard, connection: Connection, settings: Settings) -> None:
        self.card, self._connection = card, connection
        self._labels = [label.casefold() for label in read_labels(settings.labels)]
        assumed = "The labels were scored by the reply's first token, and their probabilities scaled to add up to 1."
        self.notices = (Notice("assumed-scores", assumed),)

    def for_input(self, original: Any, answer: str | None) -> Model:
        self._connection.begin(original[0])
        self._original = original[0]
        return self

    def predict(self, inputs: list[str], advance: Advance) -> Array:
        return np.array(self._connection.each(self._shares, inputs, advance))

    def _shares(self, prompt: str) -> Array:
        def read(answer: Any) -> list[tuple[str, float]]:
            return [
                (one["token"], one["logprob"]) for one in answer["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
            ]

        request = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 1, "temperature": 0}
        top = self._connection.post("/chat/completions", read, **request, logprobs=True, top_logprobs=_TOP_TOKENS)
        if not top:
            raise UsageError(f"{self._connection.endpoint} gives no top_logprobs, so it cannot score --labels")
        chances = np.zeros(len(self._labels))
        for token, log_probability in top:
            begun = np.array([label.startswith(token.strip().casefold()) for label in self._labels])
            chances += begun * np.exp(log_probability) * (begun.sum() == 1 and bool(token.strip()))
        if not chances.any() and prompt == self._original:
            raise InputError(
                f"gets a reply that starts with {top[0][0]!r}, and no label's start is among its likeliest tokens"
            )
        # A label that is not listed is less likely than the last that is.
        chances = np.where(chances > 0, chances, max(np.exp(min(value for _, value in top)) / 2, 1e-30))
        return chances / chances.sum()


class ServedModel(_Served, LanguageModel):
    takes_options = _OPTIONS | LanguageModel.takes_options

    def __init__(self, card: ModelCard, connection: Connection, settings: Settings) -> None:
        self.card, self._connection, self.longest_answer = card, connection, settings.answer_tokens or ANSWER_TOKENS
        self._score_one: Callable[[str, str], Array | None] | None = None
        sent = "The prompt was sent as plain text to complete. If the model has a chat format, put it in --template."
        self.notices = (Notice("preprocessing", sent),)

    @property
    def tokens_read(self) -> int:  # type: ignore[override]
        return self._connection.tokens

    def for_input(self, original: Any, answer: str | None) -> Model:
        self._connection.begin(original[0])
        return super().for_input(original, answer)

    def generate(self, prompt: str) -> Reply:
        def read(answer: Any) -> tuple[str, bool]:
            return answer["choices"][0]["text"], answer["choices"][0].get("finish_reason") != "length"

        try:
            found = self._connection.post(
                "/completions", read, prompt=prompt, max_tokens=self.longest_answer, temperature=0
            )
        except Refused as error:
            raise Refused(f"{error}. For a chat model, give --labels to explain its reply's first token") from None
        if found is None:
            raise UsageError(f"{self._connection.endpoint} gives no completions; does it end in /v1?")
        return Reply(found[0], is_own=True, has_ended=found[1])

    def score(self, prompts: list[str], reply: Reply, advance: Advance) -> Array:
        answer = reply.text
        prompts = [prompt or "\n" for prompt in prompts]  # a text's first token has no log-probability
        if self._score_one is None:
            first = self._choose_route(prompts[0], answer)
            advance(1)
            return np.vstack([first, self.score(prompts[1:], reply, advance)])
        scores = self._connection.each(partial(self._score_one, answer=answer), prompts, advance)  # type: ignore[call-arg]
        if any(row is None for row in scores):
            raise InputError("the server stopped giving log-probabilities")
        return np.reshape(scores, (len(prompts), len(answer)))

    def _choose_route(self, prompt: str, answer: str) -> Array:
        refusal = ""
        for route in (self._echoed, self._token_by_token):
            try:
                if (scores := route(prompt, answer)) is not None:
                    self._score_one = route
                    return scores
            except Refused as error:
                refusal = refusal or f" ({error})"
        lack = f"cannot score a given answer: it has no `echo` with `logprobs`{refusal}, and no way to force a token"
        raise (Refused if refusal else UsageError)(
            f"{self._connection.endpoint} {lack}. Give --labels to explain its first token"
        )

    def _echoed(self, prompt: str, answer: str) -> Array | None:
        """vLLM's way. None from a server that ignores `echo`, whose reply then lacks the prompt."""
        whole = prompt + continued(prompt, answer)

        def read(reply: Any) -> list[float] | None:
            choice, start = reply["choices"][0], len(whole) - len(answer)
            starts, values = choice["logprobs"]["text_offset"], choice["logprobs"]["token_logprobs"]
            # Some servers spell out a first token that the prompt does not have, which shifts every offset.
            shift = "".join(choice["logprobs"]["tokens"]).find(whole[:20]) if starts else -1
            if whole not in choice["text"] or shift < 0:
                return None
            spans = zip(starts, [*starts[1:], starts[-1] + len(choice["logprobs"]["tokens"][-1])], values, strict=True)
            own = [
                (end - shift - start, value)
                for at, end, value in spans
                if end - shift > len(prompt) and at - shift < len(whole)
            ]
            return by_character([end for end, _ in own], [float(value) for _, value in own], len(answer)).tolist()

        return self._connection.post(
            "/completions", read, prompt=whole, echo=True, logprobs=1, max_tokens=1, temperature=0
        )

    def _token_by_token(self, prompt: str, answer: str) -> Array | None:
        """llama.cpp's way: a bias forces each token in turn, and the log-probability that it reports is unbiased."""

        def tokens_of(text: str, **options: bool) -> Any:
            path = f"{self._connection.endpoint.removesuffix('/v1')}/tokenize"
            return self._connection.post(path, lambda reply: reply["tokens"], content=text, with_pieces=True, **options)

        def read(reply: Any) -> tuple[int, float]:
            (token,) = reply["choices"][0]["logprobs"]["content"]
            return token["id"], token["logprob"]

        before, written = None, continued(prompt, answer)
        with contextlib.suppress(Refused):
            before, whole = (tokens_of(text, add_special=True) for text in (prompt.rstrip(" "), prompt + written))
        if not before or whole[: len(before)] != before:
            return None
        ids, values = [token["id"] for token in whole], []
        for place in range(len(before), len(ids)):
            forced = {"logit_bias": {str(ids[place]): 100}, "logprobs": 1, "max_tokens": 1, "temperature": 0}
            found = self._connection.post("/completions", read, prompt=ids[:place], **forced)
            if not found or found[0] != ids[place]:
                return None
            values.append(found[1])
        rests = np.cumsum([0, *(len(token["piece"]) for token in whole[: len(before) : -1])])[::-1]
        return by_character((len(answer) - rests).tolist(), values, len(answer))
