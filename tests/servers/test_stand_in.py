"""Servers' habits and faults, against a stand-in on loopback."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

PROMPT = "Tom likes tea. Mia lives in Oslo. It rains. The sea is near."
KEY = "sk-not-a-real-key"


def log_probability(token, before):
    return -0.1 if token.strip() in before else -3.0


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append((time.monotonic(), body))
            server.busy += 1
            server.busiest, fault = max(server.busiest, server.busy), server.fault(len(server.requests))
        time.sleep(server.delay)
        status, headers, reply = fault or self.reply(body)
        with server.lock:
            server.busy -= 1
        self.send_response(status)
        for header in (headers | {"Content-Type": "application/json"}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def reply(self, body):
        if self.path == "/v1/chat/completions":
            yes = 0.6 if "Oslo" in body["messages"][0]["content"] else 0.1
            top = [{"token": token, "logprob": np.log(p)} for token, p in (("Yes", yes), (" no", 0.2), ("I", 0.05))]
            return 200, {}, {"choices": [{"logprobs": {"content": [{"top_logprobs": top}]}}]}
        if self.path != "/v1/completions":
            return 404, {}, {"error": {"message": "not found"}}
        text = body["prompt"] + " ." if body.get("echo") and self.server.echoes else " Oslo"
        tokens = list(re.finditer(r"\n| *\S+", text))
        logprobs = {
            "tokens": [token[0] for token in tokens],
            "text_offset": [token.start() for token in tokens],
            "token_logprobs": [None, *(log_probability(token[0], text[: token.start()]) for token in tokens[1:])],
        }
        return 200, {}, {"choices": [{"text": text, "logprobs": logprobs}], "usage": {"total_tokens": len(tokens)}}

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    vars(served).update(
        requests=[], lock=threading.Lock(), busy=0, busiest=0, delay=0, echoes=True, fault=lambda _: None
    )
    served.handle_error = lambda *_: None  # a client that has timed out closes its socket
    served.options = ("--model", "openai:org/name", "--endpoint", f"http://127.0.0.1:{served.server_port}/v1")
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


@pytest.fixture
def explain(rle, server):
    return lambda *more: rle("explain", "--text", PROMPT, *server.options, "--no-pictures", "--json", *more)


def test_an_answer_is_scored_by_echo_a_few_requests_at_a_time(explain, server):
    server.delay = 0.02
    record = explain("--concurrency", 3).record
    assert (record["answer"], record["prediction"]) == (" Oslo", pytest.approx(-0.1))
    assert record["attributions"] == pytest.approx([0, 2.9, 0, 0])
    assert (server.busiest, len(server.requests)) == (3, record["model_calls"] + 1)
    assert not any(KEY.encode() in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_labels_are_scored_by_the_first_token(explain):
    record = explain("--labels", "no,yes,perhaps").record
    assert (record["top_class"]["label"], record["prediction"]) == ("yes", pytest.approx(0.6 / 0.825))
    assert np.argmax(record["attributions"]) == 1
    assert "no label's start" in explain("--labels", "cat,dog").records[0]["error"]


def test_a_server_that_ignores_echo_is_noticed(explain, server):
    server.echoes = False
    ran = explain("--answer", "Oslo")
    assert (ran.status, "no `echo`" in ran.err, "--labels" in ran.err) == (2, True, True)
    server.echoes = True  # mended, so its earlier replies must not be remembered
    assert explain("--answer", "Oslo").status == 0


def test_retry_after_is_honoured(explain, server):
    server.fault = lambda count: (429, {"Retry-After": "1.1"}, {}) if count == 1 else None
    assert explain().status == 0
    assert server.requests[1][0] - server.requests[0][0] >= 1.1


def test_a_rerun_does_not_pay_again_for_finished_calls(explain, server):
    whole = explain("--out", "unbroken").record
    needed, server.requests = len(server.requests), []
    server.fault = lambda count: (400, {}, {"error": {"message": f"bad {KEY}"}}) if count == 12 else None
    broken = explain("--concurrency", 1)
    assert (broken.status, "HTTP 400: bad" in broken.err, KEY in broken.err + broken.out) == (1, True, False)
    assert explain().record | {"dir": None} == whole | {"dir": None}
    assert len(server.requests) == needed + 1


def test_a_slow_server_a_wrong_key_and_a_redirect_get_one_line(explain, server, monkeypatch):
    monkeypatch.setattr("rle_cli.models.sources.servers.connection._RETRIES", 0)
    server.delay = 0.3
    assert "did not answer within 0.05 s" in explain("--timeout", 0.05).err
    server.delay, server.fault = 0, lambda _: (401, {}, {"error": {"message": f"wrong key {KEY}"}})
    ran = explain()
    assert (ran.status, "refused the key" in ran.err, KEY in ran.err) == (2, True, False)
    server.requests, server.fault = [], lambda _: (307, {"Location": "/v1/elsewhere"}, {})
    assert ("HTTP 307" in explain().err, len(server.requests)) == (True, 1)


def test_a_dry_run_counts_and_asks_nothing(explain, server):
    (entry,) = explain("--dry-run", "--permutations", 99).records
    assert (entry["requests"], entry["tokens"], server.requests) == (100, 25 * len(PROMPT), [])


def test_there_is_no_default_endpoint_and_none_with_a_password(rle, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.options[3])
    run = ("explain", "--text", PROMPT, *server.options[:2])
    assert "no default server" in rle(*run).err
    ran = rle(*run, "--endpoint", server.options[3].replace("//", "//me:secret@"))
    assert (ran.status, "secret" in ran.err, server.requests) == (2, False, [])
