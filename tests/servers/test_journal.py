"""Going on after a failure: privately, and only with the same model."""

import stat
from pathlib import Path

import pytest

from tests.servers.stand_in import error

CALLS = Path("cache/calls")
# The answer, the untouched input twice, two copies, and the request that failed.
ASKED_AGAIN = 6


@pytest.fixture
def interrupt(explain, server):
    def run(after):
        server.requests.clear()
        server.fault = lambda count, _: error(400, "bad") if count > after else None
        assert explain("--concurrency", 1, "--out", "broken").status == 1
        server.fault = lambda *_: None

    return run


def result(ran):
    return ran.record | {"dir": None}


def relying_on(word):
    return lambda token, before: -0.1 if word in before else -5.0


def test_a_rerun_does_not_pay_again_for_finished_calls(explain, server, interrupt):
    whole = result(explain("--out", "unbroken"))
    needed = len(server.requests)
    interrupt(after=15)
    assert result(explain()) == whole
    assert len(server.requests) == needed + ASKED_AGAIN
    assert list(CALLS.iterdir()) == []


@pytest.mark.parametrize("after", [1, 2, 3, 4, 8, 15])
@pytest.mark.parametrize("writes", [[" Oslo"], [" Rome"]])
def test_another_models_calls_are_not_mixed_in(explain, server, interrupt, after, writes):
    """The two models give the untouched input the same score."""
    server.log_probability = relying_on("Mia")
    interrupt(after)
    server.log_probability = relying_on("rains")
    server.writes = writes
    record = explain().record
    assert (record["answer"], record["attributions"]) == (writes[0], pytest.approx([0, 0, 4.9, 0]))
    assert list(CALLS.iterdir()) == []


def test_a_stored_result_is_kept_only_while_the_server_agrees(explain, server):
    server.log_probability = relying_on("Mia")
    calls = explain().record["model_calls"]
    server.requests.clear()
    explain()
    assert 0 < len(server.requests) < calls / 2
    server.log_probability = lambda token, before: -0.2 if "rains" in before else -5.0
    assert explain().record["attributions"] == pytest.approx([0, 0, 4.8, 0])


def test_the_journal_is_private_and_holds_no_text(interrupt):
    CALLS.mkdir(0o755, parents=True)
    (CALLS / "earlier").touch(0o644)
    interrupt(after=8)
    assert stat.S_IMODE(CALLS.stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in CALLS.iterdir()] == [0o600, 0o600]
    kept = "".join(path.read_text() for path in CALLS.iterdir())
    assert set(kept) <= set('0123456789abcdef[]",.- \n')


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: good + b"\xff\xfe\x00",
        lambda good: good + b"\n123",
        lambda good: good[:-20],
        lambda good: good[:600] + good[600:].replace(b"-3.0", b"-8.0").replace(b"-0.1", b"-0.7"),
    ],
)
def test_a_damaged_journal_changes_no_result(explain, interrupt, damage):
    whole = result(explain("--out", "unbroken"))
    interrupt(after=15)
    (journal,) = CALLS.iterdir()
    journal.write_bytes(damage(journal.read_bytes()))
    assert result(explain()) == whole


def test_a_cache_that_cannot_be_written_is_done_without(explain):
    Path("cache").write_text("a file")
    assert explain("--force").status == 0
