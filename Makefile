PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint install-torch install-all

run: .venv/.base
	$(BIN)/soffit up --open $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

install-torch: .venv/.torch

install-all: | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev,torch]"
	touch .venv/.dev .venv/.torch

# mypy needs PyTorch's types. Its Django plugin loads the settings, which make a data folder.
lint: .venv/.dev .venv/.torch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SOFFIT_DATA=.mypy_cache/data $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/.dev .venv/.torch: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[$*]"
	touch $@
