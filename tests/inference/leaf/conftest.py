import pytest

from leafwatch.inference.leaf.classifier import LeafClassifier
from leafwatch.sim.leaves import DRAWN_MODEL


@pytest.fixture(scope="session")
def classifier():
    return LeafClassifier(DRAWN_MODEL)
