PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.txt --editable

.PHONY: run test test-slow lint format bench

run: .venv/installed
	$(BIN)/snakemake --cores 4

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow examples/Snakefile
	$(BIN)/snakemake --lint
	$(BIN)/snakemake --lint --config experiment=seeds

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/python scripts/reference.py
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt Snakefile workflow examples/Snakefile

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.peers

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
