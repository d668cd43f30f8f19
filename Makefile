PYTHON ?= python3
BIN := .venv/bin
# The install compiles no bytecode, and the tests start hundreds of Pythons.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: lab test check

lab: .venv/installed-sample
	$(BIN)/jupyter lab --allow-root --notebook-dir=notebooks/finance notebooks/finance/orders.ipynb

# Tests often wait for a kernel or a browser, so two cores keep three workers going.
test: .venv/installed-dev
	command -v chromium >/dev/null || $(BIN)/playwright install chromium
	$(BIN)/pytest -m "not real_model" --numprocesses=3 --dist=loadfile
	$(BIN)/pytest -m real_model

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --explicit-package-bases skills
	$(BIN)/mypy notebooks/finance/.agents/skills/weekly-report/scripts/*.py
	$(BIN)/lint-imports
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	npm run check

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installing copies the Lab extension, so a change to it needs a new install.
.venv/installed-%: pyproject.toml $(shell find labextension -type f) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	touch $@
