"""These tests run against simulators, or with LEAFWATCH_HIL_CONFIG=node.toml against that node's hardware."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def hil_config():
    """The real node's configuration, with `.sensors` and `.cameras`; None when simulators stand in."""
    path = os.environ.get("LEAFWATCH_HIL_CONFIG")
    if not path:
        return None
    from leafwatch.config.root import load_config

    return load_config(Path(path))
