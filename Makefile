PYTHON ?= python3
BIN = .venv/bin

EXTRAS ?= test

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/imparse parse sample_images/astronaut.jpg -o imparse-out
	@echo "Open imparse-out/astronaut.jpg/parse.png"

test: .venv/tested
	$(BIN)/pytest

lint: .venv/tested
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/tested: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]'
	@touch $@
