from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from PIL import ImageOps

from leafwatch.base.photo_paths import find_photos
from tests import needs
from tests.vision.photos import drawn, saved

needs.library("sklearn")

from leafwatch_train.leaf import checks
from leafwatch_train.leaf.dataset import Dataset
from leafwatch_train.leaf.limits import fit_temperature
from leafwatch_train.leaf.photos import Photo, read_photo_set
from leafwatch_train.leaf.samples import SQUARE, TURNED, choose_framing, load_samples
from leafwatch_train.leaf.splits import group_samples, make_folds


@pytest.fixture(scope="module")
def photos(drawn_folder):
    return read_photo_set(drawn_folder, None, None).photos


@pytest.fixture(scope="module")
def samples(photos):
    return load_samples(photos, TURNED, "")[0]


def test_long_leaves_are_laid_level_unless_for_the_field(photos):
    assert (choose_framing(photos, None, False), choose_framing(photos, None, True)) == (TURNED, SQUARE)


def test_copies_and_bursts_stay_on_one_side(samples, tmp_path):
    (tmp_path / "copy.jpg").write_bytes(saved(ImageOps.mirror(drawn("healthy", 200)), quality=85))
    (copy,), _ = load_samples([Photo(tmp_path / "copy.jpg", "healthy")], TURNED, "")
    noon = datetime(2024, 7, 1, 12, tzinfo=timezone.utc)
    times = {20: noon, 30: noon + timedelta(seconds=2), 40: noon + timedelta(minutes=5)}
    mixed = [*(replace(each, time=times.get(place)) for place, each in enumerate(samples)), copy]
    groups = group_samples(mixed)
    assert groups[0] == groups[-1]
    assert groups[20] == groups[30] != groups[40]
    assert len(set(groups)) > 70
    for kept, held in make_folds([each.label for each in mixed], groups, 5, seed=0):
        assert not set(groups[kept]) & set(groups[held])
    assert "1 test photos are copies" in checks.copy_warnings(samples, [copy])[0]


def test_one_long_burst_does_not_take_a_class_out_of_training():
    labels = np.array(["healthy"] * 20 + ["scab"] * 20)
    for kept, _ in make_folds(labels.tolist(), np.r_[np.arange(20), [99] * 20], 4, seed=0):
        assert np.count_nonzero(labels[kept] == "scab") >= 10


@pytest.mark.parametrize("leaks", [False, True])
def test_a_background_that_tells_the_class_is_reported(samples, leaks):
    tinted = [
        replace(each, background=[90, 90, 200]) if leaks and each.label == "rust" else each
        for each in samples
    ]
    dataset = Dataset(tinted, np.arange(len(tinted)), [], ["healthy", "rust", "scab"], "healthy", TURNED)
    assert len(checks.background_warnings(checks.background_accuracy(dataset, seed=0), classes=3)) == leaks


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 3))
    targets = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(3 * logits, targets) == pytest.approx(3, rel=0.08)


@pytest.mark.parametrize(
    ("source", "size"), [("olive", (256, 96)), ("tomato-lab", (256, 256)), ("apple-field", (320, 320))]
)
def test_the_framing_follows_the_photos(source, size):
    paths = find_photos(needs.real_data(f"leaves/{source}/train"))
    framing = choose_framing([Photo(path, "") for path in paths], None, field=False)
    assert (framing.width, framing.height) == size
