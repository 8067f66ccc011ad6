import pytest

from leafwatch.isolation.process import IsolatedProcess


@pytest.fixture(scope="module")
def isolated():
    with IsolatedProcess() as process:
        yield process
