PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed-core
	$(BIN)/docterm train examples/tickets.csv

test: .venv/installed-test
	$(BIN)/pytest -q

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench DATA=folder [SUITES="vectorising training"]
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(DATA) $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
