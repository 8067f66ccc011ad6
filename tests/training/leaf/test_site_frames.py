import shutil

import pytest

from leafwatch.base.errors import InputError
from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import overlap
from leafwatch.vision.classifier import LeafClassifier
from leafwatch_train.api import train_leaf
from tests import needs
from tests.vision.photos import orchard_frame, saved


def test_a_site_s_model_still_reads_frames_and_names_their_spots(tmp_path):
    for label, name in (("healthy", "sound"), ("rust", "rust"), ("scab", "scab")):
        (folder := tmp_path / "labels" / name).mkdir(parents=True)
        for photo in find_photos(needs.real_data(f"leaves/apple-field/train/{label}"))[30:60]:
            shutil.copy(photo, folder)
    (folder / "0.jpg").write_bytes(b"not a photo")
    figures = train_leaf(tmp_path / "labels", tmp_path / "site.onnx", frames=True, healthy="sound").figures
    assert (len(figures["left_out"]), len(figures["methods"])) == (1, 2)

    site = LeafClassifier(tmp_path / "site.onnx")
    # A spot is named only when the head is sure, and processors differ on a leaf that lies near that bar.
    verdicts = [site.judge(saved(orchard_frame(rusty=[0], rusty_leaf=number))) for number in range(8)]
    named = [each for each in verdicts if each.symptoms.keys() == {"rust"}]
    assert len(named) >= 4 and not any("scab" in each.symptoms for each in verdicts)
    assert all(overlap(each.box, (0, 0, 0.25, 1 / 3)) for each in named)
    assert not site.judge(saved(orchard_frame())).symptoms


def test_it_refuses_options_that_it_would_pass_over(tmp_path):
    with pytest.raises(InputError, match="--frames"):
        train_leaf(tmp_path, tmp_path / "site.onnx", frames=True, epochs=3)
