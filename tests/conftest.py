import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from rle_cli.cli.app import main

settings.register_profile("quick", max_examples=100, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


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
    """Conversions are tested afresh, and the user's cache is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RLE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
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
