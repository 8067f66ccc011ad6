PYTHON ?= python3
VENV ?= .venv
# `make test EXTRAS=test,deep` also tests the neural leaf trainer, which needs PyTorch.
EXTRAS ?= test,train
# Most tests wait on a port or a process, so more workers than cores pay off.
PYTEST_OPTIONS ?= -n 4 --dist worksteal
# The package is for this version of Python: 3.13 on Debian 13, and 3.11 on Debian 12.
DEB_PYTHON ?= python3.13
ARCHS ?= arm64 amd64
BUILD ?= build
DIST ?= dist
# pip compiles nothing, so Python must keep what it compiles, or each process of a test would do it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint deb system-test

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

deb: $(BUILD)/uv/bin/uv
	for arch in $(ARCHS); do \
	    $(WITH_UV) packaging/build.sh $(DEB_PYTHON) $$arch $(DIST)/$$arch/leafwatch.deb || exit; \
	done

# docs/hardware-tests.md says what it needs.
system-test: ARCHS = arm64
system-test: deb $(BUILD)/system/kernel $(BUILD)/system/0.3.0/bin/leafwatch $(VENV)/has-test
	LEAFWATCH_SYSTEM=$(BUILD)/system LEAFWATCH_DEB=$(DIST)/arm64/leafwatch.deb $(VENV)/bin/pytest -xv tests/system

$(BUILD)/system/kernel: tests/system/build_debian.sh
	$< $(DEB_PYTHON) $(@D)

$(BUILD)/system/0.3.0/bin/leafwatch: | $(BUILD)/uv/bin/uv
	mkdir -p $(BUILD)/system/0.3.0-source
	git archive b7fb8b0 | tar -x -C $(BUILD)/system/0.3.0-source
	$(WITH_UV) packaging/environment.sh $(DEB_PYTHON) arm64 $(abspath $(BUILD)/system/0.3.0-source) \
	    $(BUILD)/system/0.3.0 /opt/leafwatch

WITH_UV = PATH="$(abspath $(BUILD)/uv/bin):$$PATH"
$(BUILD)/uv/bin/uv:
	$(PYTHON) -m venv $(BUILD)/uv
	$(BUILD)/uv/bin/pip install --quiet uv

$(VENV)/has-%: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --no-compile --editable '.[$*]'
	touch $@

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)
