"""An answer's log-probability on servers that echo."""

import unicodedata

import pytest

from tests.servers.stand_in import PROMPT, SEEN, UNSEEN, error

FRENCH = "Tom likes tea. Mia lives in Oslo. Zoé préfère le café glacé. The sea is near."


def test_an_answer_is_scored_by_echo_a_few_requests_at_a_time(explain, server):
    server.delay = 0.02
    record = explain("--concurrency", 3).record
    assert (record["answer"], record["prediction"]) == (" Oslo", pytest.approx(SEEN))
    assert record["attributions"] == pytest.approx([0, SEEN - UNSEEN, 0, 0])
    assert (server.busiest, len(server.requests)) == (3, record["model_calls"] + 1)


@pytest.mark.parametrize("habit", ["normalises", "replaces bytes", "empty bytes", "no spaces"])
def test_tokens_need_not_spell_the_text_that_was_sent(explain, server, habit):
    server.habits.add(habit)
    form = "NFD" if habit == "normalises" else "NFC"
    text, answer = (unicodedata.normalize(form, one) for one in (FRENCH, "Zoé sings. Oslo"))
    record = explain("--template", "{text} Où", "--answer", answer, text=text).record
    assert record["prediction"] == pytest.approx(3 * SEEN + UNSEEN)
    first, second = (sentence["attributions"] for sentence in record["answer_sentences"])
    assert second == pytest.approx([0, SEEN - UNSEEN, 0, 0])
    assert first[2] - first[0] == pytest.approx(SEEN - UNSEEN)


def test_the_models_own_answer_gets_no_space_and_keeps_its_last_token(explain, server):
    server.writes = ["40", ".\n", "\n", "</s>"]
    server.log_probability = lambda token, before: {"40": -1, ".\n": -2}.get(token, -50)
    record = explain("--template", "{text} Price: $").record
    assert (record["answer"], record["prediction"]) == ("40.", -3)


@pytest.mark.parametrize(
    ("template", "writes"), [("{text} Oslo", ["fjord"]), ("{text} in", [" Os", "lo"]), ("{text} in ", ["Oslo"])]
)
def test_tokens_that_text_would_merge_are_sent_as_ids_or_refused(explain, server, template, writes):
    server.writes = writes
    server.log_probability = lambda token, before: -1 if token in writes else -50
    assert "other tokens than the model wrote" in explain("--template", template).records[0]["error"]
    server.habits.add("ids")
    assert explain("--template", template).record["prediction"] == -len(writes)


def test_a_given_answer_is_not_charged_with_the_prompts_last_token(explain, server):
    options = ("--template", "{text} Answer:", "--answer", "\nOslo")
    assert "merges with the prompt's last token" in explain(*options).records[0]["error"]
    server.habits.add("ids")
    server.log_probability = lambda token, before: {"\n": -1, "Oslo": -2}.get(token, -50)
    assert explain(*options).record["prediction"] == -3


@pytest.mark.parametrize("habits", [{"start token"}, set()])
def test_a_template_that_spells_the_start_token_gives_the_model_one(explain, server, habits):
    server.habits |= habits
    server.log_probability = lambda token, before: -before.count("<s>")
    assert explain("--template", "<s>{text} So").record["prediction"] == -1
    (generation,) = [body for _, body, _ in server.requests if not body.get("echo")]
    assert generation["prompt"].startswith("<s>") == (not habits)


def test_a_server_that_refuses_unknown_fields_still_answers(explain, server):
    unknown = error(400, "Unrecognized request argument supplied: return_token_ids")
    server.fault = lambda _, body: unknown if "return_token_ids" in body else None
    assert explain().record["prediction"] == pytest.approx(SEEN)


def test_a_server_that_ignores_echo_is_noticed(explain, server):
    server.habits.remove("echo")
    ran = explain("--answer", "Oslo")
    assert (ran.status, "no `echo`" in ran.err, "--labels" in ran.err) == (2, True, True)
    server.habits.add("echo")
    assert explain("--answer", "Oslo").status == 0


def test_a_dry_run_counts_and_asks_nothing(explain, server):
    (entry,) = explain("--dry-run", "--permutations", 99).records
    assert (entry["requests"], entry["tokens"], server.requests) == (100, 25 * len(PROMPT), [])
