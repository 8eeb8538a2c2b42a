"""A server's address, and which of the user's secrets may go to it."""

import ipaddress
import os
import re
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

import openai

from rle_cli.errors import UsageError
from rle_cli.settings.origins import EndpointFromConfig

# The client also takes an organisation, a project and any custom headers from the environment. Listing what may
# go to an untrusted server, and not what may not, covers whatever its later releases add.
_PUBLIC_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, such as "ollama" or "EMPTY"
_MASKED_KEY = re.compile(r"\S*\*{3,}\S*")  # servers quote a key as sk-ab***yz


class Endpoint:
    """A checked --endpoint.

    It gets OPENAI_API_KEY only if the user named it outside a config file, since whoever can change such a file
    could otherwise have the key sent to them.
    """

    def __init__(self, given: str | None) -> None:
        if not given:
            raise UsageError("--model openai:NAME needs --endpoint URL; there is no default server")
        self.url = given.rstrip("/")
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._host = _checked_host(self.url, self._key)
        vouched_for = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
        self._is_trusted = not isinstance(given, EndpointFromConfig) or self.url == vouched_for
        if self._is_trusted and not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("OPENAI_API_KEY holds a line break or another character that no key has; set it again")

    @property
    def root(self) -> str:
        """Where a server has the routes that are not OpenAI's, such as /tokenize."""
        return self.url.removesuffix("/v1")

    def open_client(self, seconds: float) -> openai.OpenAI:
        """A client that tries each request once, and waits `seconds` for its answer."""
        options: dict[str, Any] = {"follow_redirects": False}  # a redirect would lead to a host that was not named
        if _is_loopback(self._host):
            # No proxy. The default context still finds the certificates that the environment names.
            options |= {"trust_env": False, "verify": ssl.create_default_context()}
        if not self._is_trusted:
            options["event_hooks"] = {"request": [_keep_public_headers]}
        key = self._key if self._is_trusted else ""
        return openai.OpenAI(
            base_url=self.url,
            api_key=key or "none",
            timeout=seconds,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(**options),
        )

    def without_key(self, message: str) -> str:
        """A server's message, fit to be printed."""
        if len(self._key) >= _SHORTEST_SECRET:
            message = message.replace(self._key, "…")
        elif self._key:
            message = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "…", message)
        return _MASKED_KEY.sub("…", message)

    def key_advice(self) -> str:
        """What to tell a user whose request was turned away for its key."""
        if not self._is_trusted:
            return (
                f"{self.url} wants a key, and rle sends none to a server that only a config file names. "
                f"If you trust it with OPENAI_API_KEY, add --endpoint {self.url} or set OPENAI_BASE_URL to it"
            )
        if not self._key:
            return f"{self.url} wants a key; set OPENAI_API_KEY"
        return f"{self.url} refused the key; check OPENAI_API_KEY"

    @property
    def withholds_key(self) -> bool:
        """Whether the user has a key that this server does not get."""
        return bool(self._key) and not self._is_trusted


def _checked_host(url: str, key: str) -> str:
    """The URL is stored in every record, so it may hold no secret. No message here quotes it."""
    malformed = UsageError("--endpoint should be a URL, such as http://localhost:8000/v1")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise malformed from None
    holds_key = len(key) >= _SHORTEST_SECRET and key in parts.path
    if "@" in parts.netloc or parts.query or parts.fragment or holds_key:
        raise UsageError("--endpoint holds a password, a key or a query; put the key in OPENAI_API_KEY")
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise malformed
    if " " in url or not url.isprintable():
        raise malformed
    return parts.hostname


def _is_loopback(host: str) -> bool:
    """Whether a host is this machine, however it is spelled: localhost, 127.1, 0.0.0.0 or ::1."""
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return True
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):  # behind a proxy, only the proxy may know the name
        return False
    for *_, socket_address in found:
        address = ipaddress.ip_address(socket_address[0])
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_loopback or address.is_unspecified:
            return True
    return False


def _keep_public_headers(request: Any) -> None:
    for name in list(request.headers):
        if name.lower() not in _PUBLIC_HEADERS:
            del request.headers[name]
