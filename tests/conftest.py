import pytest
from click.testing import CliRunner
from hypothesis import settings

from leafwatch.cli import main as leafwatch_main
from leafwatch_train.commands import main as train_main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def _runner(command):
    return lambda *arguments: CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def leafwatch():
    """Runs `leafwatch ARGUMENTS`; the result has exit_code, stdout and stderr."""
    return _runner(leafwatch_main)


@pytest.fixture(scope="session")
def leafwatch_train():
    return _runner(train_main)


@pytest.fixture
def site(tmp_path):
    from tests.site import Site

    site = Site(tmp_path)
    with site.bus:
        yield site


@pytest.fixture
def broker(tmp_path):
    from tests.broker import Mosquitto

    with Mosquitto(tmp_path) as broker:
        yield broker
