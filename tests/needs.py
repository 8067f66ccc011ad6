"""What a test needs from outside the checkout. Without it the test skips, except in CI, where it fails."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

SHARED_DATA = Path(os.environ.get("LEAFWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def missing(reason):
    if os.environ.get("LEAFWATCH_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def real_data(relative):
    path = SHARED_DATA / relative
    if not path.exists():
        missing(f"needs the real data at {path}")
    return path


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(f"needs {name} installed")


def library(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        return missing(f"needs the Python package {name}")
