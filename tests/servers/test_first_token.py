"""Labels by a chat's first token: right, or refused."""

import numpy as np
import pytest

from tests.servers.stand_in import error


def test_labels_are_scored_by_the_first_token(explain):
    record = explain("--labels", "no,yes,perhaps").record
    assert (record["top_class"]["label"], record["prediction"]) == ("yes", pytest.approx(0.6 / 0.825))
    assert np.argmax(record["attributions"]) == 1


@pytest.mark.parametrize(
    ("labels", "top", "label", "share"),
    [
        ("yes,no,not sure", {"No": 0.97, "Yes": 0.02, "Not": 0.01}, "no", 0.97),
        ("yes,no,none", {"No": 0.9, "Yes": 0.1}, "no", 0.9),
        ("relevant,irrelevant", {"I": 0.6, "Relevant": 0.36, "Ir": 0.04}, "relevant", 0.9),
        ("safe,unsafe", {"Un": 0.6, "Safe": 0.3, "Uns": 0.1}, "unsafe", 0.7),
        ("1,2,10", {"1": 0.7, "10": 0.2, "2": 0.1}, "1", 0.7),
        ("A,B", {"A": 0.5, "(A": 0.3, " B": 0.2}, "A", 0.8),
        ("正面,负面", {"负": 0.8, "正面": 0.1, "正": 0.1}, "负面", 0.8),
        ("yes,no", {"Yes": 1.0}, "yes", 1.0),
    ],
)
def test_a_token_counts_for_the_label_that_it_stands_for(explain, server, labels, top, label, share):
    server.top_tokens = lambda _: top
    record = explain("--labels", labels, text="One.").record
    assert (record["top_class"]["label"], record["prediction"]) == (label, pytest.approx(share, abs=1e-6))


@pytest.mark.parametrize(
    ("labels", "top", "cause"),
    [
        ("cat,dog", {"Yes": 0.9}, "no label's start"),
        ("yes,no", {"<think>": 1.0, "No": 3e-11}, "starts with '<think>'"),
        ("very good,very bad,fine", {"Very": 0.7, "Fine": 0.3}, "begins more than one label"),
        ("1,2,10", {"1": 0.7, "2": 0.3}, "begins more than one label"),
        ("toxic,toxicity unknown", {"Toxic": 0.9}, "begins more than one label"),
        ("correct,incorrect", {"In": 0.6, "Correct": 0.4}, "also a word of its own"),
    ],
)
def test_a_first_token_that_cannot_tell_the_label_is_refused(explain, server, labels, top, cause):
    server.top_tokens = lambda _: top
    assert cause in explain("--labels", labels).records[0]["error"]


def test_a_prompt_that_the_server_cuts_in_silence_is_refused(explain, server):
    server.window = 10
    assert "reads only 10 tokens" in explain("--labels", "yes,no").records[0]["error"]
    server.window = 20
    assert explain("--labels", "yes,no").record["prediction"] == pytest.approx(0.75)


def test_a_reasoning_model_is_asked_without_the_parameters_that_it_refuses(explain, server):
    def refuse(_, body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return None

    server.fault = refuse
    assert explain("--labels", "yes,no").record["prediction"] == pytest.approx(0.75)
