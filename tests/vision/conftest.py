import pytest

from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.vision.classifier import LeafClassifier


@pytest.fixture(scope="session")
def classifier():
    return LeafClassifier(DRAWN_MODEL)
