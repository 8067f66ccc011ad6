import cv2
import numpy as np
import pytest
from PIL import ImageFilter

from leafwatch.base.errors import ModelError
from leafwatch.records.scan import ScanSettings
from leafwatch.sim.leaves import DRAWN_LABELS, DRAWN_MODEL, draw_leaf
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.locate import find_sheet, thumbnail
from leafwatch.vision.views import windows
from tests.vision.photos import drawn, on_one_sheet, saved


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
        (np.asarray(drawn()) // 5, "dark"),
        (np.asarray(drawn()) * 2.2, "blown out"),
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
    assert says in str(verdict.cause)


def test_a_grey_photo_is_not_trusted(classifier):
    verdict = classifier.judge(saved(drawn("healthy").convert("L")))
    assert verdict.status == "unfamiliar"
    assert verdict.cause.code == "photo-grey"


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


def beside_a_healthy_leaf(scale, left, top, tint=None):
    sheet = np.full((900, 1300, 3), 220, np.uint8)
    sheet[:720, :960] = cv2.resize(on_one_sheet(["healthy"], 1), None, fx=2, fy=2)
    small = cv2.resize(
        on_one_sheet(["scab"], 1), None, fx=2 * scale, fy=2 * scale, interpolation=cv2.INTER_AREA
    )
    place = sheet[top:, left:][: small.shape[0], : small.shape[1]]
    small = small[: place.shape[0], : place.shape[1]]
    np.copyto(place, np.uint8(tint or small), where=small[..., 2:] < 150)
    return saved(sheet)


@pytest.mark.parametrize(
    "placing",
    [
        (1 / 2, 780, 400),
        (1 / 3, 900, 500),
        (1 / 8, 1000, 700),
        (1 / 3, 1140, 400),
        (1 / 3, 1130, 770),
        (1 / 3, 900, 500, (150, 165, 135)),
    ],
    ids=["half", "third", "eighth", "cut by the rim", "in a corner", "dull"],
)
def test_a_small_leaf_beside_a_healthy_one_is_judged(classifier, placing):
    verdict = classifier.judge(beside_a_healthy_leaf(*placing))
    assert (len(verdict.leaves), verdict.leaves[0].status, verdict.leaves[0].label) == (2, "ok", "healthy")
    assert (verdict.status, verdict.label) != ("ok", "healthy")


@pytest.mark.parametrize("touches", [False, True])
def test_leaves_that_touch_are_told_from_one(touches):
    pixels = cv2.ellipse(
        np.full((360, 480, 3), 220, np.uint8), ((200, 180), (260, 120), 0), (60, 120, 40), -1
    )
    if touches:
        cv2.ellipse(pixels, ((372, 180), (100, 50), 0), (60, 120, 40), -1)
    sheet = find_sheet(thumbnail(pixels))
    assert [sheet.has_waist(outline) for outline in sheet.outlines] == [touches]


def test_leaves_past_the_limit_are_not_passed_over(classifier):
    sheet = np.full((840, 1120, 3), 220, np.uint8)
    for row, column in np.ndindex(7, 7):
        cv2.ellipse(sheet, ((110 + 150 * column, 90 + 110 * row), (110, 50), 0), (60, 120, 40), -1)
    last = classifier.judge(saved(sheet)).leaves[48]
    assert (last.status, last.cause.code) == ("poor_image", "leaves-too-many")


@pytest.mark.parametrize("label", DRAWN_LABELS)
def test_a_dim_photo_is_judged_as_in_good_light(classifier, label):
    verdict, (patch,) = classifier.examine(saved(np.asarray(drawn(label)) * 0.39))
    assert (verdict.status, verdict.label) == ("ok", label)
    assert 170 < np.median(patch.pixels) < 200


def test_tensorrt_is_refused_with_the_cure():
    with pytest.raises(ModelError, match=r"symmetric quantization.*CUDAExecutionProvider"):
        LeafClassifier(DRAWN_MODEL, providers=["TensorrtExecutionProvider", "CPUExecutionProvider"])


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
