"""The trainer of the default camera model, at toy size. It proves the plumbing, and no accuracy."""

import pytest

from leafwatch.base.photo_paths import find_photos
from leafwatch.vision.classifier import LeafClassifier
from tests import needs
from tests.vision.photos import orchard_frame, saved

needs.pytorch()


@pytest.fixture
def few(tmp_path):
    data = needs.real_data("leaves").parent
    photos = find_photos(data / "leaves")[::41] + find_photos(data / "cameras")[::15]
    for path in {
        *photos,
        *find_photos(data / "leaves/apple-field/train/healthy")[:12],
        *data.glob("leaves/*/*.csv"),
    }:
        (link := tmp_path / "data" / path.relative_to(data)).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    return tmp_path / "data"


def test_both_networks_are_trained_exported_and_run(few, tmp_path, monkeypatch):
    import timm

    from leafwatch_train.symptoms import build, limits

    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: create(name))
    monkeypatch.setattr(build, "_SMALL_STEPS", 2)
    monkeypatch.setattr(build, "with_limits", lambda *_: build.ROUGH)  # an untrained network sees no leaf
    build.build(few, tmp_path, 32, without=["cat-grass"], with_small=True)
    classifier = LeafClassifier(tmp_path / "symptoms.onnx", large=tmp_path / "large" / "second-look.onnx")
    assert classifier.large.name() != LeafClassifier("symptoms").large.name()
    assert classifier.judge(saved(orchard_frame())).aim is not None

    monkeypatch.setattr(limits, "_FRAMES", 3)
    shipped = limits.with_limits(build.SHIPPED / "symptoms.onnx", build.LARGE_NETWORK, few / "leaves")
    assert shipped.symptom_bar() == pytest.approx(LeafClassifier("symptoms").manifest.symptom_bar(), abs=2)
