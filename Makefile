PYTHON ?= python3
BIN := .venv/bin
# The install links each file, so edits show at once. Adding a file changes its folder, and links anew.
PACKAGE := pyproject.toml constraints.txt $(shell find src/forwardcheck flows tasks expectations deployments -type d -not -name __pycache__)
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt --config-settings editable_mode=strict -e

.PHONY: demo test test-slow lint constraints

demo: .venv/installed
	$(BIN)/forwardcheck demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -m "not slow"

# Real servers and killed processes. Tests of MinIO and of a browser skip where those are not on PATH.
test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv, which can pin for every platform and Python version at once.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate --no-header -o constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(PACKAGE) | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: $(PACKAGE) | $(BIN)/python
	$(INSTALL) ".[deep,dask,dev]"
	touch $@ .venv/installed
