"""An OpenAI-compatible server on loopback, with the habits and faults of real ones."""

import json
import math
import re
import threading
import time
import unicodedata
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT = "Tom likes tea. Mia lives in Oslo. It rains. The sea is near."
KEY = "sk-not-a-real-key"
SEEN, UNSEEN = -0.1, -3.0  # a token's log-probability, by whether it has come before


def error(status, message, headers=None, **more):
    return status, headers or {}, {"error": {"message": message, **more}}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = ("--model", "openai:org/name", "--endpoint", self.url)
        self.requests = []  # (time, body, headers)
        self.lock = threading.Lock()
        self.stopped = threading.Event()
        self.busy = 0
        self.busiest = 0
        self.delay = 0
        self.fault = lambda count, body: None  # a reply in place of the right one, or "drop" or "hang"
        self.writes = [" Oslo"]
        self.log_probability = lambda token, before: SEEN if token.strip() in before else UNSEEN
        self.top_tokens = lambda prompt: {"Yes": 0.6 if "Oslo" in prompt else 0.1, " no": 0.2, "I": 0.05}
        self.window = None  # in words; it cuts a longer chat in silence
        self.habits = {"echo"}  # also: ids, start token, normalises, and how it spells a split character
        self._vocabulary = []
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has given up closes its socket."""

    def reply(self, path, body):
        if path == "/v1/chat/completions":
            return 200, {}, self._chat(body["messages"][0]["content"])
        if path == "/v1/completions":
            return 200, {}, self._completion(body)
        if path == "/tokenize" and "ids" in self.habits:
            return 200, {}, {"tokens": self._ids(self._tokenize(body["prompt"]))}
        return error(404, "not found")

    def _chat(self, prompt):
        read = prompt.split(" ")[-(self.window or 0) :]
        top = [{"token": token, "logprob": math.log(p)} for token, p in self.top_tokens(" ".join(read)).items()]
        return {"choices": [{"logprobs": {"content": [{"top_logprobs": top}]}}], "usage": {"prompt_tokens": len(read)}}

    def _tokenize(self, text):
        if "normalises" in self.habits:
            text = unicodedata.normalize("NFC", text)
        tokens = re.findall(r"<s>| ?\w+| ?[^\w\s]+\n*|\s", text)  # punctuation takes what follows, as in Llama 3
        return ["<s>", *tokens] if "start token" in self.habits else tokens

    def _ids(self, tokens):
        with self.lock:
            self._vocabulary += [token for token in tokens if token not in self._vocabulary]
        return [self._vocabulary.index(token) for token in tokens]

    def _spell(self, token):
        """The pieces that it reports for one token of its model's."""
        if "no spaces" in self.habits:
            return [token.strip(" ")]
        if not token.isascii() and "replaces bytes" in self.habits:
            return [bytes([byte]).decode(errors="replace") for byte in token.encode()]
        if not token.isascii() and "empty bytes" in self.habits:
            return ["", token]
        return [token]

    def _completion(self, body):
        prompt = body["prompt"]
        read = self._tokenize(prompt) if isinstance(prompt, str) else [self._vocabulary[one] for one in prompt]
        tokens = read + self.writes[: body["max_tokens"]]
        first = 0 if body.get("echo") and "echo" in self.habits else len(read)
        pieces, values = [], []
        for place in range(first, len(tokens)):
            spelled = self._spell(tokens[place]) if place < len(read) or not body.get("echo") else [tokens[place]]
            value = self.log_probability(tokens[place], "".join(tokens[:place]))
            pieces += spelled
            values += [value / len(spelled) if place else None] * len(spelled)
        logprobs = {"tokens": pieces, "token_logprobs": values, "text_offset": [-1] * len(pieces)}
        choice = {"text": "".join(tokens[first:]).removesuffix("</s>"), "logprobs": logprobs}
        if body.get("return_token_ids") and "ids" in self.habits:
            choice["token_ids"] = self._ids(tokens[first:])
        return {"choices": [choice], "usage": {"total_tokens": len(tokens)}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((time.monotonic(), body, self.headers))
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
            fault = server.fault(len(server.requests), body)
        server.stopped.wait(60 if fault == "hang" else server.delay)
        with server.lock:
            server.busy -= 1
        if fault in ("drop", "hang"):
            return
        status, headers, reply = fault or server.reply(self.path, body)
        self.send_response(status)
        for header in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        pass
