PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The agent CLIs that .ci/run installs for the tests.
TEST_PATH := $(CURDIR)/.tools/agents/node_modules/.bin:$(PATH)

.PHONY: run demo test lint bench snapshots

run: $(VENV)/.app
	$(BIN)/qd

demo: $(VENV)/.app
	$(BIN)/qd demo

test: $(VENV)/.dev
	PATH="$(TEST_PATH)" $(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m tests.bench $(ARGS)

snapshots: $(VENV)/.dev
	$(BIN)/pytest -q --snapshot-update -k snapshot

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ $(VENV)/.app
