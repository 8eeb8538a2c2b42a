"""The package's shape, its wheel, and the promises of its docs."""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from rle_cli import limits
from rle_cli.cli.app import app
from tests.support import CAT, ROOT

LAYERS = {
    "inputs": 1,
    "models": 1,
    "methods": 1,
    "evaluation": 1,
    "results": 1,
    "render": 2,
    "pipeline": 3,
    "cli": 4,
    "api": 4,
}
CONFIGS = sorted(path.relative_to(ROOT) for path in ROOT.glob("configs/**/*.yaml"))
# Arguments that keep a command to seconds, and still let the first of everything in it run.
SMALL = ("--permutations", 12, "--no-pictures")


def test_imports_point_down():
    for path in (ROOT / "rle_cli").rglob("[!_]*.py"):
        own = path.relative_to(ROOT / "rle_cli").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rle_cli."):
                other = node.module.split(".")[1]
                assert other == own or other not in LAYERS or LAYERS[other] < LAYERS.get(own, 0), (
                    f"{path} imports {other}"
                )


def test_the_docs_name_every_command_option_and_limit():
    page = (ROOT / "docs/commands.md").read_text()
    for name, command in typer.main.get_command(app).commands.items():
        assert f"rle {name}" in page
        for flag in (
            flag
            for parameter in command.params
            for flag in parameter.secondary_opts or parameter.opts
            if flag.startswith("--")
        ):
            assert re.search(rf"`{flag}[ `]", page), flag
    page = (ROOT / "docs/inputs.md").read_text()
    for name, value in vars(limits).items():
        if name.isupper() and name != "MEGABYTE":
            assert (f"{value // limits.MEGABYTE:,} MB" if name.endswith("BYTES") else f"{value:,}") in page, name


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.fixture
def checkout():
    for folder in ("configs", "sample_inputs"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("*.joblib"))


def train_table_model():
    subprocess.run([sys.executable, "sample_inputs/tables/train.py"], check=True)


def test_the_readmes_commands_run(rle, checkout):
    train_table_model()
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    commands = re.findall(r"^rle .*", "".join(blocks).replace("\\\n", ""), re.MULTILINE)
    commands += re.findall(r"\$\(BIN\)/(rle .*)", (ROOT / "Makefile").read_text())
    assert len(commands) > 5
    for command in commands:
        arguments = shlex.split(command, comments=True)[1:]
        takes_budget = arguments[0] in ("explain", "evaluate") and "--background" not in arguments
        ran = rle(*arguments, *SMALL * takes_budget)
        assert ran.status == 0, f"{command}: {ran.err}"


@pytest.mark.parametrize("config", CONFIGS, ids=str)
def test_every_config_runs(rle, checkout, config):
    command = re.search(r"rle (explain|evaluate)", config.read_text())[1]
    small = SMALL
    if config.name == "table.yaml":
        train_table_model()
        small = ("--no-pictures",)
    elif command == "evaluate":
        small = (*SMALL, "--steps", 2, "--no-pair-checks")
        if config.name == "table-3.yaml":
            small = ("sample_inputs/cat.jpg", "--image-size", 64, *small)
        else:
            small = ("--shard", "1/9", *small)
    ran = rle(command, "--config", config, "--json", *small)
    assert ran.status == 0, ran.err
    assert ran.records
    assert all(record["dir"].startswith("rle-out/") for record in ran.records)


def test_the_wheel_runs_on_the_tuned_path_outside_the_checkout():
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", ROOT], check=True
    )
    environment = os.environ | {"PYTHONPATH": str(Path("site").absolute())}

    def run(*command):
        return subprocess.run(
            [sys.executable, *map(str, command)], env=environment, capture_output=True, text=True, check=True
        ).stdout

    assert run("-c", "import rle_cli; print(rle_cli.__file__)").startswith(str(Path("site").absolute()))
    record = json.loads(
        run("site/bin/rle", "explain", CAT, "--model", "resnet50", "--permutations", 10, "--device", "cpu", "--json")
    )
    assert record["environment"]["engine"] == "openvino"
    assert sum(path.stat().st_size for path in Path(record["dir"]).iterdir()) < 10**6
    assert Path(run("site/bin/rle", "report", "rle-out").strip()).is_file()
