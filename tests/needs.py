"""What a test needs from outside the checkout. Without it the test skips, except in CI, where it fails."""

import importlib
import importlib.util
import os
import shutil
import sys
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


def pytorch():
    """`make test` goes without PyTorch. CI runs each test file that calls this once more, with PyTorch."""
    assert Path(sys._getframe(1).f_code.co_filename).name.startswith("test_"), "CI would not find this call"
    if importlib.util.find_spec("timm") is None:
        pytest.skip("needs PyTorch: make test EXTRAS=test,deep", allow_module_level=True)
