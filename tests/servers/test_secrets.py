"""Where the key goes, and where it does not."""

import pickle
from pathlib import Path

import pytest

import rle_cli
from rle_cli.models.sources.servers.endpoint import Endpoint
from rle_cli.settings import make_settings
from rle_cli.settings.config import read_config
from tests.servers.stand_in import KEY, error


@pytest.fixture
def config(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-organisation")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "secret-project")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-header")
    Path("run.yaml").write_text(f"model: openai:m\nendpoint: {server.url}\npictures: false\nforce: true\n")
    return "run.yaml"


def headers_sent(server):
    assert server.requests
    sent = "".join(str(headers) for _, _, headers in server.requests)
    server.requests.clear()
    return sent


def test_a_config_alone_gets_no_secret_sent(rle, server, config):
    assert rle("explain", "--config", config, "--text", "One.").status == 0
    rle_cli.explain("One.", config=config)
    sent = headers_sent(server)
    assert (KEY in sent, "secret" in sent) == (False, False)


def test_the_mark_of_a_config_reaches_other_processes(config):
    settings = make_settings(read_config(Path(config))[0]).replace(device="cpu")
    assert Endpoint(pickle.loads(pickle.dumps(settings)).endpoint).withholds_key


def test_the_key_goes_where_the_user_vouches_for(rle, server, config, monkeypatch):
    rle("explain", "--config", config, "--text", "One.", "--endpoint", server.url)
    assert KEY in headers_sent(server)
    rle_cli.explain("One.", config=config, endpoint=server.url)
    assert KEY in headers_sent(server)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/")
    rle_cli.explain("One.", config=config)
    assert KEY in headers_sent(server)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/another")
    rle_cli.explain("One.", config=config)
    assert KEY not in headers_sent(server)


def test_a_server_that_misses_the_key_is_told_how_to_get_it(rle, server, config):
    server.fault = lambda *_: error(401, "no key")
    ran = rle("explain", "--config", config, "--text", "One.")
    assert (ran.status, f"add --endpoint {server.url}" in ran.err) == (2, True)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_a_loopback_request_passes_no_proxy(explain, server, start_server, monkeypatch, host):
    proxy = start_server()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    ran = explain("--endpoint", server.url.replace("127.0.0.1", host), text="One.")
    assert (ran.status, proxy.requests) == (0, [])


def test_the_key_is_neither_stored_nor_printed(explain, server, monkeypatch):
    explain(text="One.")
    server.fault = lambda *_: error(400, f"{'x' * 280} {KEY} sk-no****-key")
    ran = explain()
    assert "sk-no" not in ran.out + ran.err
    assert not any(b"sk-no" in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    ran = explain()
    assert (ran.status, "sk-no" in ran.err) == (2, False)


def test_there_is_no_default_endpoint_and_none_with_a_secret(rle, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    run = ("explain", "--text", "One.", "--model", "openai:m")
    assert "no default server" in rle(*run).err
    with_password = server.url.replace("//", f"//me:{KEY}@")
    for url in (with_password, f"{server.url}?key={KEY}", f"{server.url}#{KEY}", f"{server.url}/{KEY}"):
        ran = rle(*run, "--endpoint", url)
        assert (ran.status, KEY in ran.err, server.requests) == (2, False, [])
