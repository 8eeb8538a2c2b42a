import shutil
from pathlib import Path

import pytest

from tests.support import TOYS

CLEAN = """text: not bad
model: models/own.py:sentiment
grid: 5
permutations: 1000
seed: 3
pictures: false
out: results
"""


@pytest.fixture
def with_config(rle):
    Path("project/models").mkdir(parents=True)
    shutil.copy(TOYS, "project/models/own.py")

    def run(content, *flags):
        Path("project/run.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return rle("explain", "--config", "project/run.yaml", "--json", *flags)

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("grid: 5", "grid: 5x5"),
        CLEAN.replace("1000", '"1000"'),
        CLEAN.replace("1000", "1,000"),
        CLEAN.replace("false", "No") + "target:\nbatch-size: 64\n",
    ],
)
def test_a_config_as_people_type_it_gives_the_clean_result(with_config, content):
    record = with_config(content).record
    assert (record["text"], record["seed"], record["settings"]["grid"], record["settings"]["permutations"]) == (
        "not bad",
        3,
        5,
        1000,
    )
    assert record["dir"].startswith("project/results/")
    assert not Path(record["dir"], "overlay.png").exists()


def test_flags_beat_the_file(with_config):
    record = with_config(CLEAN, "--seed", 9, "--text", "no", "--pictures", "--out", "here").record
    assert (record["text"], record["seed"]) == ("no", 9)
    assert Path("here", Path(record["dir"]).name, "overlay.png").exists()


def test_a_label_is_not_taken_for_the_folder_of_its_name(with_config):
    Path("project/dog").mkdir()
    assert with_config(CLEAN + "labels: [cat, dog]\n").record["target"]["label"] == "dog"


def test_yaml_does_not_retype_a_text(with_config):
    assert [record["text"] for record in with_config(CLEAN.replace("not bad", "[no, 1.10]")).records] == ["no", "1.10"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "permutatons: 5\n", "line 8: permutatons is not an option. Did you mean 'permutations'?"),
        (CLEAN + "seed: 4\n", "line 8: seed is set twice (first at project/run.yaml, line 5)"),
        (CLEAN + "target:\n\t- 1\n", "line 9: YAML takes spaces, not tabs"),
        (CLEAN.replace("grid: 5", "grid: 5x6"), "line 3: grid should be square"),
        (CLEAN.replace("seed: 3", "seed: many"), "line 5: seed should be a valid integer (got 'many')"),
        (CLEAN + "method: lme\n", "line 8: method should be 'rle', 'rle-paper'"),
        (CLEAN + "target:\n  - a: b\n", "line 8: target takes a value or a flat list"),
        ("- just\n- a list\n", "line 1: expected `key: value` lines"),
    ],
)
def test_a_faulty_config_names_the_line_and_the_cause(with_config, content, message):
    ran = with_config(content)
    assert ran.status == 2
    assert message in ran.err
