import functools
import gc
import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer
from hypothesis import settings

from rle_cli.cli.app import main

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# SHAP would compile its loops in every process, which takes far longer than these small inputs do without it.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
# Importing and tracing networks make many objects and few cycles. Python's own threshold is 700.
gc.set_threshold(20_000)


def pytest_collection_finish():
    # The libraries' millions of objects live to the end, and each full collection would walk through them again.
    gc.collect()
    gc.freeze()


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def record(self):
        assert self.status == 0, self.err
        (record,) = self.records
        return record


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Each run of the tests converts its models afresh, once for all workers, and leaves the user's cache alone."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # the run's, which holds each worker's
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RLE_CACHE_DIR", str(folder / "cache"))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_parser():
    """Typer builds every command's options anew for each call, which takes longer than most toy runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rle(capsys):
    """Run the command in this process, which spares each test the imports."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Ran(ending.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def toy_calls(tmp_path, monkeypatch):
    """A function that lists the toy models' calls so far, as (process, inputs)."""
    log = tmp_path / ".calls"
    log.touch()
    monkeypatch.setenv("TOY_LOG", str(log))
    return lambda: [tuple(map(int, line.split())) for line in Path(log).read_text().splitlines()]
