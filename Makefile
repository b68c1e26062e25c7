# Each target sets up the environment that it needs. Only Python 3.11+ and make are required.
PYTHON ?= python3
VENV ?= .venv
PEERS_VENV ?= .venv-peers

BIN := $(VENV)/bin
INSTALL = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test quick lint messages bench validity dev peers

demo: $(VENV)/.runtime
	$(BIN)/decision-audit demo

test: $(VENV)/.dev
	$(PYTEST)

quick: $(VENV)/.dev
	$(PYTEST) -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

messages: $(VENV)/.dev
	$(BIN)/python -m scripts.messages $(NEW)

bench: $(VENV)/.dev peers
	$(BIN)/python benchmarks/speed.py

validity: $(VENV)/.dev
	$(BIN)/python -m benchmarks.validity --write --processes 2

dev: $(VENV)/.dev

peers: $(PEERS_VENV)/.peers

$(VENV)/bin/pip $(PEERS_VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(@:/bin/pip=)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(VENV)/bin/pip
	$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/bin/pip
	$(INSTALL) --constraint constraints.txt --editable ".[dev]"
	@touch $@ $(VENV)/.runtime

$(PEERS_VENV)/.peers: benchmarks/peers.txt | $(PEERS_VENV)/bin/pip
	$(INSTALL) --requirement benchmarks/peers.txt
	@touch $@
