PYTHON ?= python3
PORT ?= 9092
WORKERS ?= 2
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed
PIP := $(BIN)/pip install -q --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-slow test-model chaos bench lint format broker generate eval pin

demo: $(RUNNABLE)
	@$(BIN)/mendgate demo

test: $(INSTALLED)
	$(BIN)/pytest -n $(WORKERS) -m "not slow" $(ARGS)

# The trials that wait out timeouts and restart brokers.
test-slow: $(INSTALLED)
	$(BIN)/pytest -n $(WORKERS) -m slow $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Apache Kafka on loopback, from its jars. Needs Java 17 and Maven.
broker: $(RUNNABLE)
	@exec $(BIN)/python -m tools.broker $(PORT)

# Write the files that are generated from the code.
generate: $(INSTALLED)
	$(BIN)/python -m tools.generate.contract .
	$(BIN)/python -m tools.generate.deploy
	$(BIN)/python -m tools.generate.image_tag

# mendgate beside json_repair: make eval FILES="a.jsonl b.jsonl"
eval: $(INSTALLED)
	@$(PIP) -e '.[eval]'
	$(BIN)/python -m tools.eval $(or $(FILES),tests/mending/mend.jsonl)

# Repairs by a real model through llama.cpp: make test-model FILES=failures.jsonl
test-model: $(INSTALLED)
	@$(PIP) -e '.[real-model]'
	$(BIN)/python -m tools.real_model $(FILES) $(ARGS)

# Seeded fault trials on three Kafka nodes.
chaos: $(INSTALLED)
	$(BIN)/python -m tools.chaos $(ARGS)

# mendgate beside its peers, on real Kafka.
bench: $(INSTALLED)
	$(BIN)/python -m tools.benchmarks $(ARGS)

# Pin what is installed now.
pin: $(INSTALLED)
	$(BIN)/pip list --format=freeze --exclude mendgate --exclude pip --exclude setuptools > constraints.txt

$(RUNNABLE): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mendgate needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	@echo "Installing into .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP) -e .
	@$(BIN)/python -m compileall -q worker
	@touch $@

$(INSTALLED): $(RUNNABLE)
	@echo "Installing the test tools" >&2
	@$(PIP) -e '.[dev]'
	@touch $@
