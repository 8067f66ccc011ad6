PYTHON ?= python3
VENV ?= .venv
# `make test EXTRAS=test,deep` also tests the neural leaf trainer, which needs PyTorch.
EXTRAS ?= test,train
# Most tests wait on a port or a process, so more workers than cores pay off.
PYTEST_OPTIONS ?= -n 4
# pip compiles nothing, so Python must keep what it compiles, or each process of a test would do it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: $(VENV)/has-demo
	$(VENV)/bin/leafwatch demo

test: $(VENV)/has-$(EXTRAS)
	$(VENV)/bin/pytest $(PYTEST_OPTIONS)

# mypy needs the types of every library that the source imports.
lint: $(VENV)/has-lint,demo,deep
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

$(VENV)/has-%: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --no-compile --editable '.[$*]'
	touch $@

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)
