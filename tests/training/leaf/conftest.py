import pytest

from leafwatch.sim.leaves import DRAWN_LABELS, draw_leaf


@pytest.fixture(scope="session")
def drawn_folder(tmp_path_factory):
    """train/ and test/ of drawn leaves."""
    root = tmp_path_factory.mktemp("drawn")
    for part, seeds in (("train", range(100, 124)), ("test", range(200, 206))):
        for label in DRAWN_LABELS:
            (root / part / label).mkdir(parents=True)
            for seed in seeds:
                (root / part / label / f"{seed}.jpg").write_bytes(draw_leaf(label, seed))
    return root
