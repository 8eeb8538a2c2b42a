"""What rle imports, contacts and writes, seen from a fresh process."""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from tests.support import CAT

pytestmark = pytest.mark.slow

# Records every address that Python looks up or connects to, and blocks it.
WATCHED = """
import atexit, json, sys
contacts = []
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        contacts.append(repr(arguments))
        raise OSError("blocked by the test")
sys.addaudithook(watch)
atexit.register(lambda: json.dump({"contacts": contacts, "modules": list(sys.modules)}, open("seen.json", "w")))
from rle_cli.cli.app import main
main(sys.argv[1:])
"""


def watched(*arguments, **variables):
    # Nothing but rle itself may switch telemetry off here, and OpenVINO also goes quiet under CI.
    environment = {
        key: value for key, value in os.environ.items() if key != "CI" and "TELEMETRY" not in key
    } | variables
    process = subprocess.run(
        [sys.executable, "-c", WATCHED, *map(str, arguments)], env=environment, capture_output=True, text=True
    )
    return process, json.loads(Path("seen.json").read_text())


@pytest.mark.parametrize("arguments", [("--help",), ("explain", "--help")])
def test_help_imports_nothing_heavy(arguments):
    process, seen = watched(*arguments)
    assert "Usage: rle" in process.stdout
    assert not {"torch", "numpy", "matplotlib", "bs4"} & set(seen["modules"])


def test_cached_models_run_offline_with_no_contact_and_no_telemetry(rle, tmp_path):
    from huggingface_hub import constants

    run = ("explain", CAT, "--model", "resnet18", "--permutations", 10, "--device", "cpu", "--force", "--json")
    text = ("explain", "--text", "not bad", "--no-pictures", "--force", "--json")
    rle(*run, "--engine", "torch")
    rle(*text, "--out", "online", "--engine", "torch")
    (tmp_path / "home").mkdir()
    offline = {
        "HOME": str(tmp_path / "home"),
        "HF_HUB_CACHE": constants.HF_HUB_CACHE,
        "HF_HUB_OFFLINE": "1",
        "RLE_CACHE_DIR": str(tmp_path / "cache"),
    }
    for arguments, is_first in product((run, text), (True, False)):
        process, seen = watched(*arguments, **offline)
        assert json.loads(process.stdout)["environment"]["engine"] == "openvino"
        assert seen["contacts"] == []
        assert bool({"torch", "transformers"} & set(seen["modules"])) == is_first
    assert [
        path
        for path in (tmp_path / "home").rglob("*")
        if path.is_file() and "matplotlib" not in path.parts and "fontconfig" not in path.parts
    ] == []


def test_a_model_that_is_not_cached_fails_offline_in_one_line():
    process, _ = watched("explain", "--text", "hi", "--model", "nobody/nothing", HF_HUB_OFFLINE="1")
    assert process.returncode == 2
    (line,) = process.stderr.splitlines()
    assert "nobody/nothing cannot be loaded: it is not cached and the hub cannot be reached" in line
