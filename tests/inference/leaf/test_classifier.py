import cv2
import numpy as np
import pytest
from PIL import ImageFilter

from leafwatch.inference.leaf.locate import find_sheet, thumbnail
from leafwatch.inference.leaf.views import windows
from leafwatch.records.scan import ScanSettings
from leafwatch.sim.leaves import DRAWN_LABELS, draw_leaf
from tests.inference.leaf.photos import drawn, on_one_sheet, saved


@pytest.mark.parametrize("label", DRAWN_LABELS)
def test_the_drawn_model_knows_drawn_leaves(classifier, label):
    for seed in range(30):
        verdict = classifier.judge(draw_leaf(label, seed))
        assert (verdict.status, verdict.label, verdict.leaves) == ("ok", label, [])
        assert verdict.symptoms == ({} if label == "healthy" else {label: verdict.confidence})


def test_48_megapixels(classifier):
    verdict = classifier.judge(saved(cv2.resize(np.asarray(drawn("scab")), (8000, 6000))))
    assert (verdict.status, verdict.label) == ("ok", "scab")


def smeared():
    pixels = np.array(drawn())
    pixels[200:] = pixels[199]
    return pixels


@pytest.mark.parametrize(
    ("pixels", "says"),
    [
        (np.asarray(drawn()) // 14, "dark"),
        (np.asarray(drawn()) * 9.0, "blown out"),
        (np.full((360, 480, 3), 255), "blown out"),
        (np.full((360, 480, 3), (0, 135, 0)), "blank"),
        (np.zeros((1, 1, 3)), "dark"),
        (np.asarray(drawn().filter(ImageFilter.GaussianBlur(7))), "blurred"),
        (smeared(), "smeared"),
        (np.vstack([np.asarray(drawn())[:260], np.full((100, 480, 3), (0, 135, 0))]), "flat green"),
    ],
)
def test_a_poor_photo_raises_no_symptom(classifier, pixels, says):
    verdict = classifier.judge(saved(pixels))
    assert (verdict.status, verdict.symptoms) == ("poor_image", {})
    assert says in verdict.reason


def test_a_grey_photo_is_not_trusted(classifier):
    verdict = classifier.judge(saved(drawn("healthy").convert("L")))
    assert verdict.status == "unfamiliar"
    assert "grey" in verdict.reason


def test_what_is_no_leaf_is_unfamiliar(classifier):
    pen = cv2.line(np.full((360, 480, 3), 220, np.uint8), (90, 130), (390, 230), (30, 40, 170), 50)
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 255, (18, 24, 3), np.uint8), (480, 360))
    assert [classifier.judge(saved(each)).status for each in (pen, clutter)] == ["unfamiliar"] * 2


def test_leaves_on_one_sheet_are_judged_one_by_one(classifier):
    labels = ["healthy", "rust", "healthy", "scab", "healthy", "healthy"]
    verdict = classifier.judge(saved(on_one_sheet(labels, columns=3)))
    in_reading_order = sorted(verdict.leaves, key=lambda leaf: (leaf.box[1] > 0.45, leaf.box[0]))
    assert [(leaf.status, leaf.label) for leaf in in_reading_order] == [("ok", label) for label in labels]
    assert (verdict.status, set(verdict.symptoms)) == ("ok", {"rust", "scab"})


@pytest.mark.parametrize(("band", "leaves"), [((205, 222, 172), 1), ((150, 150, 150), 2)])
def test_gloss_does_not_split_a_leaf_and_a_shadow_joins_none(classifier, band, leaves):
    pixels = cv2.ellipse(
        np.full((360, 480, 3), 220, np.uint8), ((240, 180), (380, 130), 0), (60, 120, 40), -1
    )
    pixels[130:230, 220:260], pixels[:130, 220:260], pixels[230:, 220:260] = band, 220, 220
    assert len(classifier.examine(saved(pixels))[1]) == leaves


def test_leaves_that_nearly_touch_stay_apart():
    pixels = np.full((300, 400, 3), 220, np.uint8)
    pixels[88:143, 75:325] = pixels[155:212, 75:325] = (60, 140, 30)
    assert len(find_sheet(thumbnail(cv2.GaussianBlur(pixels, (0, 0), 1.5))).outlines) == 2


def test_a_small_leaf_in_a_large_photo_is_decoded_finer(classifier):
    sheet = np.full((2160, 2880, 3), 220, np.uint8)
    sheet[900:1260, 1200:1680] = on_one_sheet(["rust"], columns=1)
    verdict, (patch,) = classifier.examine(saved(sheet))
    assert (verdict.status, verdict.label) == ("ok", "rust")
    assert patch.view.width > 0.7 * classifier.manifest.framing.width


def test_regions_limit_what_is_judged(classifier):
    photo = saved(on_one_sheet(["healthy", "scab"], columns=2))
    left, right = (classifier.judge(photo, ScanSettings(regions=[(x, 0, 0.5, 1)])) for x in (0, 0.5))
    assert (left.label, right.label) == ("healthy", "scab")
    assert right.box[0] > 0.5


@pytest.mark.parametrize("tiles", [2, 3, 12])
@pytest.mark.parametrize(("width", "height"), [(400, 300), (300, 400), (640, 200)])
def test_tiles_are_square_and_cover_the_photo(tiles, width, height):
    seen = np.zeros((height, width), bool)
    for box in windows(ScanSettings(tiles=tiles), width, height):
        left, top, across, down = np.multiply(box, (width, height) * 2)
        assert across == pytest.approx(down)
        seen[round(top) : round(top + down), round(left) : round(left + across)] = True
    assert seen.all()


def test_a_region_must_lie_in_the_photo():
    with pytest.raises(ValueError, match="fractions of the photo"):
        ScanSettings(regions=[(100, 0, 640, 480)])
