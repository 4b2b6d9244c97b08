PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
SCRATCH ?= build/benchmarks
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet

# A strict editable install links each file, so it is repeated when files come or go.
FILES := $(shell find api classifiers indexer search -type f -not -name '*.pyc' | sort | cksum | cut -d' ' -f1)
RUNTIME := $(VENV)/.runtime
TOOLS := $(VENV)/.extras-$(EXTRAS)
LINKED := $(VENV)/.linked-$(FILES)

.PHONY: run test lint bench install services stop-services

run: $(LINKED)
	$(BIN)/radsift demo $(if $(PORT),--port $(PORT))

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not restarts"
	$(BIN)/pytest -m restarts

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It takes about two hours, and needs `make services` and 30 GB in SCRATCH.
bench: install
	$(BIN)/python -m benchmarks.embedded $(SCRATCH)/figures
	$(BIN)/python -m benchmarks.steering
	$(BIN)/python -m benchmarks.lesions $(SCRATCH)
	$(BIN)/python -m benchmarks.million $(SCRATCH)
	$(BIN)/python -m benchmarks.cluster $(SCRATCH)/figures

install: $(TOOLS) $(LINKED)

services:
	$(PYTHON) deploy/services start

stop-services:
	$(PYTHON) deploy/services stop

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(RUNTIME): pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e . --config-settings editable_mode=strict
	touch $@

$(TOOLS): $(RUNTIME)
	$(PIP) -c constraints.txt -e '.[$(EXTRAS)]' --config-settings editable_mode=strict
	touch $@

$(LINKED): $(RUNTIME)
	$(PIP) --no-deps -e . --config-settings editable_mode=strict
	$(BIN)/python -m compileall -q build
	rm -f $(VENV)/.linked-*
	touch $@
