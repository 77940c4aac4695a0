PYTHON ?= python3
PORT ?= 9092
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint format broker generate eval pin

demo: $(INSTALLED)
	@$(BIN)/mendgate demo

test: $(INSTALLED)
	$(BIN)/pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Apache Kafka on loopback, from its jars. Needs Java 17 and Maven.
broker: $(INSTALLED)
	@exec $(BIN)/python -m tests.broker $(PORT)

# Write the files that are generated from the code.
generate: $(INSTALLED)
	$(BIN)/python -m mendgate.contract .

# mendgate beside json_repair: make eval FILES="a.jsonl b.jsonl"
eval: $(INSTALLED)
	@$(BIN)/pip install -q -c constraints.txt -e '.[eval]'
	$(BIN)/python -m tests.eval $(or $(FILES),tests/mending/mend.jsonl)

# Pin what is installed now.
pin: $(INSTALLED)
	$(BIN)/pip list --format=freeze --exclude mendgate --exclude pip --exclude setuptools > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mendgate needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	@echo "Installing into .venv" >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@
