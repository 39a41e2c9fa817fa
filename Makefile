# Each target makes the virtual environment that it needs. It takes only Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check reference benchmarks

demo: .venv/all
	$(BIN)/scm-evam rank
	$(BIN)/python -W ignore::FutureWarning examples/do_versus_conditioning.py

test: .venv/dev
	$(BIN)/pytest -q -n auto

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/dev
	$(BIN)/python docs/reference.py

benchmarks: .venv/dev
	$(BIN)/python benchmarks/run.py

.venv/all .venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$(@F)]"
	touch $@ .venv/all
