from contextlib import ExitStack, closing

import pytest

from leafwatch.sources.serial.bus import Bus


@pytest.fixture
def keep():
    """Enters a context manager, such as a simulator, until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def open_bus(keep):
    return lambda *sensors, memory={}: keep(closing(Bus(sensors, memory)))
