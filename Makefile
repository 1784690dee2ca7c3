PYTHON ?= python3
BIN := .venv/bin
DEMO := studylens-demo

.PHONY: demo test lint

# The demo has a workspace of its own and reads no settings, so simulated learners never meet real ones.
demo: .venv/installed
	@STUDYLENS_CONFIG=/dev/null STUDYLENS_MOODLE= $(BIN)/studylens run sample_logs --workspace $(DEMO) --quick --brief

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
