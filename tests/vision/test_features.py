import cv2
import numpy as np
import pytest

from leafwatch.vision.features import NAMES, leaf_features
from leafwatch.vision.haralick import haralick
from tests import needs
from tests.vision.photos import drawn


def named(picture):
    return dict(zip(NAMES, leaf_features(picture).tolist(), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_haralick_agrees_with_mahotas(seed):
    mahotas = needs.library("mahotas")
    grey = np.asarray(drawn("scab", seed).convert("L")) // 8
    expected = mahotas.features.haralick(grey, return_mean=True, use_x_minus_y_variance=True)
    assert haralick(grey, 32)[:13] == pytest.approx(expected, rel=1e-6)


def test_maximal_correlation_follows_haralicks_definition():
    """mahotas takes this one from a correlation matrix instead of Q, so it cannot be the reference."""
    mahotas = needs.library("mahotas")
    grey = cv2.blur(np.random.default_rng(0).integers(0, 8, (40, 50), np.uint8), (2, 2))
    roots = []
    for direction in range(4):
        counts = mahotas.features.texture.cooccurence(grey, direction)
        joint = counts[np.ix_(counts.any(axis=0), counts.any(axis=0))] / counts.sum()
        q = np.einsum("ik,jk,i,k->ij", joint, joint, 1 / joint.sum(axis=1), 1 / joint.sum(axis=0))
        roots.append(np.sqrt(np.sort(np.linalg.eigvals(q).real)[-2]))
    assert haralick(grey, 8)[13] == pytest.approx(np.mean(roots))


def test_colour_features():
    picture = np.asarray(drawn())[:359, :479]
    features, red = named(picture), picture[..., 0]
    assert len(features) == 33
    found = [features[f"r_{name}"] for name in ("mean", "deviation", "range", "median")]
    assert found == pytest.approx([red.mean(), red.std(), np.ptp(red), np.median(red)])


@pytest.mark.parametrize("side", [200, 600])
def test_spots_are_counted_at_any_size(side):
    picture = np.full((side, side, 3), 128, np.uint8)
    for place, level in enumerate([20, 20, 20, 240, 240], 1):
        cv2.circle(picture, (side * place // 6, side // 2), side // 30, (level,) * 3, -1)
    assert (named(picture)["dark_spots"], named(picture)["light_spots"]) == (3, 2)


def test_a_straight_edge_has_dimension_one():
    picture = np.zeros((256, 256, 3), np.uint8)
    picture[:, 101:] = 255
    assert [round(np.expm1(named(picture)[f"edge_boxes_{side}"])) for side in (2, 8, 32)] == [128, 32, 8]


def test_a_flat_picture_has_finite_features():
    assert np.isfinite(leaf_features(np.full((80, 224, 3), 77, np.uint8))).all()
