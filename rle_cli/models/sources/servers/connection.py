"""Requests through the official client, a few at a time."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import openai

from rle_cli.core import Advance
from rle_cli.errors import InputError, UsageError, cause
from rle_cli.models.cache import cache_path
from rle_cli.models.sources.servers.journal import Journal
from rle_cli.settings import Settings

_CONCURRENCY, _SECONDS, _RETRIES = 4, 120, 5


class Refused(InputError):
    """The server understood the request and would not answer it."""


class Connection:
    def __init__(self, model: str, settings: Settings) -> None:
        self.model, self.endpoint, self._settings = model, _checked(settings.endpoint), settings
        self._key, self._seconds = os.environ.get("OPENAI_API_KEY", "").strip(), settings.timeout or _SECONDS
        # The client backs off between tries and honours Retry-After. A redirect would lead to a host not named.
        self._client = openai.OpenAI(
            base_url=self.endpoint,
            api_key=self._key or "none",
            timeout=self._seconds,
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self._journal, self._counting, self.tokens = Journal(), threading.Lock(), 0

    def begin(self, prompt: str) -> None:
        path = cache_path("calls", [self.endpoint, self.model, prompt])
        if self._settings.force:
            path.unlink(missing_ok=True)
        self._journal = Journal(path)

    def end(self) -> None:
        self._journal.discard()

    def post(self, path: str, read: Callable[[Any], Any], **body: Any) -> Any:
        """What `read` takes from the server's JSON, which is None where that lacks it."""

        def ask() -> tuple[Any, int]:
            answer = self._send(path, body | {"model": self.model})
            try:
                return read(answer), (answer.get("usage") or {}).get("total_tokens") or 0
            except (LookupError, TypeError, AttributeError):
                return None, 0

        found, tokens = self._journal.recall([path, body], ask)
        with self._counting:
            self.tokens += tokens
        return found

    def each(self, ask: Callable[[Any], Any], prompts: Sequence[Any], advance: Advance) -> list[Any]:
        """Sent in sorted order, which lets a server reuse the prefixes that they share."""
        pool = ThreadPoolExecutor(self._settings.concurrency or _CONCURRENCY)
        try:
            futures = {
                row: pool.submit(ask, prompts[row]) for row in sorted(range(len(prompts)), key=prompts.__getitem__)
            }
            for future in futures.values():
                future.result()
                advance(1)
            return [futures[row].result() for row in range(len(prompts))]
        finally:
            pool.shutdown(cancel_futures=True)

    def _send(self, path: str, body: dict[str, Any]) -> Any:
        try:
            return self._client.post(path, cast_to=object, body=body)
        except openai.APITimeoutError:
            raise InputError(f"{self.endpoint} did not answer within {self._seconds:g} s; see --timeout") from None
        except openai.APIConnectionError:
            raise UsageError(f"--endpoint {self.endpoint} cannot be reached; is the server running?") from None
        except (openai.AuthenticationError, openai.PermissionDeniedError):  # their messages quote the key
            raise UsageError(f"{self.endpoint} refused the key; set OPENAI_API_KEY") from None
        except openai.APIStatusError as error:
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            said = str(said).replace(self._key, "…") if self._key else said
            is_passing = error.status_code in (408, 429) or (error.status_code >= 500 and error.status_code != 501)
            message = cause(InputError(f"the server answered HTTP {error.status_code}: {said}"))
            raise (InputError if is_passing else Refused)(message) from None


def _checked(endpoint: str | None) -> str:
    if not endpoint:
        raise UsageError("--model openai:NAME needs --endpoint URL; there is no default server")
    parts = urlsplit(endpoint)
    if parts.username or parts.password or parts.query:  # it is stored in every record
        raise UsageError("--endpoint holds a password or a query; put the key in OPENAI_API_KEY")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UsageError("--endpoint should be a URL, such as http://localhost:8000/v1")
    return endpoint.rstrip("/")
