PYTHON ?= python3
BIN := .venv/bin
# One thread a process, or the test processes fight over the cores.
# OpenVINO and LightGBM get their number of threads from joblib, which reads LOKY_MAX_CPU_COUNT.
ONE_THREAD := OMP_NUM_THREADS=1 LOKY_MAX_CPU_COUNT=1 TOKENIZERS_PARALLELISM=false
# Many tests start a process, which without cached bytecode compiles torch again.
PYTEST := $(ONE_THREAD) PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist worksteal

.PHONY: install install-dev demo test test-thorough test-fast test-servers test-lower-bounds lint bench schema table-model

# rle alone.
install: .venv/installed

# With the peers, Dask, the boosters and the test tools.
install-dev: .venv/installed-dev

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[baselines,cluster,dev]'
	touch $@

demo: install
	$(BIN)/rle explain sample_inputs/coffee.jpg --model resnet50
	$(BIN)/rle explain --text "The movie was not bad at all"

test: install-dev lint
	$(PYTEST) -m 'not thorough'

# Sweeps over libraries, trials on trained models, and clusters.
test-thorough: install-dev
	$(PYTEST) -m thorough

test-fast: install-dev
	$(PYTEST) -m 'not slow'

# llama.cpp's real server, from conda-forge.
test-servers: install-dev .venv/llama/bin/llama-server
	LLAMA_SERVER=$(CURDIR)/.venv/llama/bin/llama-server $(PYTEST) tests/servers/test_llama_server.py

.venv/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/llama --override-channels -c conda-forge 'llama.cpp=*=cpu*'

# The oldest release of each library that pyproject.toml allows, in an environment of its own.
test-lower-bounds: install-dev
	$(BIN)/uv venv --allow-existing --seed --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[baselines,cluster,dev]'
	$(subst $(BIN),.venv/lowest/bin,$(PYTEST))

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Timings: run them on a machine that is doing nothing else.
bench: install-dev
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.footprint
	$(BIN)/python -m benchmarks.batch
	$(BIN)/python -m benchmarks.scaling

schema: install
	$(BIN)/python -c "import json; from rle_cli.results import format1; \
	print(json.dumps(format1.json_schema(), indent=1))" > docs/explanation.schema.json

table-model: sample_inputs/tables/model.joblib

sample_inputs/tables/model.joblib: .venv/installed sample_inputs/tables/train.py sample_inputs/tables/train.csv
	$(BIN)/python sample_inputs/tables/train.py
