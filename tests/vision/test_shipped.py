"""The shipped leaf models keep the promises on their cards, on real photos that they never learned from."""

from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from leafwatch.base.model_paths import find_model
from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import decode
from leafwatch.vision.locate import find_sheet, thumbnail
from tests import needs
from tests.vision.photos import saved

SHIPPED = ("olive", "apple", "tomato", "bean")


def judged(model, folder, step=1):
    classifier = LeafClassifier(model)
    photos = find_photos(needs.real_data(f"leaves/{folder}"))[::step]
    return [(photo.parent.name, classifier.judge(photo.read_bytes())) for photo in photos]


@pytest.mark.parametrize("model", ["symptoms", *SHIPPED])
def test_it_loads_is_small_and_has_a_card(model):
    path, manifest = find_model(model), LeafClassifier(model).manifest
    assert path.stat().st_size < 4e6
    card = path.with_suffix(".md").read_text()
    assert all(label in card for label in manifest.classes)
    if count := manifest.scores.get("photos"):
        results = (Path(__file__).parents[2] / "docs" / "leaf-results.md").read_text()
        assert f"| `{model}` | {round(count * manifest.scores['accuracy'])} of {count}" in results


@pytest.mark.parametrize(
    ("model", "folder", "right", "answered"),
    [
        ("olive", "olive", 0.97, 0.9),
        ("apple", "apple-lab", 0.98, 0.95),
        ("tomato", "tomato-lab", 0.9, 0.75),
        ("bean", "bean-field", 0.97, 0.9),
    ],
)
def test_accuracy_in_its_own_kind_of_scene(model, folder, right, answered):
    results = judged(model, f"{folder}/test")
    assert np.mean([verdict.label == label for label, verdict in results]) >= right
    assert np.mean([verdict.status == "ok" for _, verdict in results]) >= answered


def test_on_the_tree_apple_sees_symptoms_but_names_none():
    answered = [
        (label, each) for label, each in judged("apple", "apple-field/train", 4) if each.status == "ok"
    ]
    unnamed = [(label, each) for label, each in answered if each.symptoms.keys() == {"diseased"}]
    assert len(unnamed) >= max(80, 0.98 * len(answered))
    assert np.mean([label == "healthy" for label, _ in unnamed]) <= 0.05
    assert unnamed[0][1].next_step.code == "may-name-on-paper"


def test_foliage_that_passes_for_a_sheet_is_scanned_after_all():
    photos = map(Path.read_bytes, find_photos(needs.real_data("leaves/apple-field/train/rust")))
    like_sheets = [photo for photo in photos if find_sheet(thumbnail(decode(photo, 224)[0]))]
    statuses = [verdict.status for verdict in map(LeafClassifier("symptoms").judge, like_sheets)]
    assert statuses and "poor_image" not in statuses


def test_a_diseased_leaf_beside_a_healthy_one_is_not_squeezed_out_of_sight():
    classifier, folder = LeafClassifier("bean"), needs.real_data("leaves/bean-field/train")
    for healthy, rust in islice(
        zip(*(find_photos(folder / each) for each in ("healthy", "rust")), strict=False), 60
    ):
        wide = Image.new("RGB", (889, 500))
        wide.paste(Image.open(healthy).resize((500, 500)))
        wide.paste(Image.open(rust).resize((389, 500)), (500, 0))
        verdict = classifier.judge(saved(np.asarray(wide)))
        assert (verdict.status, verdict.label) != ("ok", "healthy"), rust.name


def test_olive_settles_most_photos_at_a_glance():
    classifier = LeafClassifier("olive")
    photos = find_photos(needs.real_data("leaves/olive/test"))[::3]
    widths = [classifier.examine(photo.read_bytes())[1][0].pixels.shape[1] for photo in photos]
    assert 0.8 < widths.count(200) / len(widths) < 1


def test_the_size_of_the_file_changes_no_verdict():
    classifier = LeafClassifier("olive")
    for path in find_photos(needs.real_data("leaves/olive/train"))[::200]:
        assert classifier.judge(path.read_bytes() + bytes(400_000)) == classifier.judge(path.read_bytes())


@pytest.mark.parametrize("model", SHIPPED)
def test_other_crops_and_scenes_are_refused(model):
    folders = ["no-leaf/hand", "no-leaf/scene_green", "coffee-masks/test/images"]
    folders += [
        f"{crop}/test" for crop in ("olive", "apple-lab", "apple-field", "tomato-lab") if model not in crop
    ]
    for folder in folders:
        results = judged(model, folder, step=1 if "no-leaf" in folder else 2)
        assert np.mean([verdict.status == "ok" for _, verdict in results]) <= 0.05, folder


def test_real_olive_leaves_on_one_sheet():
    """Each photo is divided by its own paper, so that they join without a seam."""
    folder = needs.real_data("leaves/olive/train")
    labels = ["healthy", "peacock_spot", "aculus_olearius", "peacock_spot"]
    quarters = []
    for place, label in enumerate(labels):
        pixels = np.asarray(Image.open(find_photos(folder / label)[300 + 50 * place]), float)
        quarters.append(np.minimum(pixels / np.median(pixels, axis=(0, 1)) * 200, 200))
    sheet = np.vstack([np.hstack(quarters[:2]), np.hstack(quarters[2:])])
    leaves = LeafClassifier("olive").judge(saved(sheet)).leaves
    in_reading_order = sorted(leaves, key=lambda leaf: (leaf.box[1] + leaf.box[3] / 2 > 0.5, leaf.box[0]))
    assert [leaf.label for leaf in in_reading_order] == labels


def test_a_canopy_scan_finds_symptoms_and_olive_abstains():
    photos = [path.read_bytes() for path in find_photos(needs.real_data("leaves/apple-fullsize"))]
    healthy, rust, scan = photos[:3], photos[3:6], ScanSettings(tiles=3)
    apple, olive = LeafClassifier("apple"), LeafClassifier("olive")
    assert any("diseased" in apple.judge(photo, scan).symptoms for photo in rust)
    assert not any(apple.judge(photo, scan).symptoms for photo in healthy)
    assert all(olive.judge(photo, scan).status != "ok" for photo in photos)
