import csv
import io
import re
import shutil
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from leafwatch.base.errors import InputError
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.web.labels import class_name
from tests import needs
from tests.site import folder_camera
from tests.web.visitor import visiting

MARKS = "<svg role.*?</svg>"


def sheet_of(*labels):
    """Drawn leaves side by side on one paper."""
    sheet = Image.new("RGB", (480 * len(labels), 600), (215, 215, 215))
    for place, label in enumerate(labels):
        leaf = Image.open(io.BytesIO(draw_leaf(label, place)))
        is_leaf = leaf.getchannel("B").point(lambda blue: 255 * (blue < 150))
        sheet.paste(leaf, (480 * place, 120), is_leaf)
    file = io.BytesIO()
    sheet.save(file, "JPEG", quality=92)
    return file.getvalue()


def kept(node):
    """By model and class."""
    files = sorted((node.config.node.data_dir / "corrected").glob("[!.]*/*/*"))
    return [(f"{file.parents[1].name}/{file.parent.name}", file.read_bytes()) for file in files]


def empty_the_archive(node):
    """As the quota does."""
    shutil.rmtree(node.config.node.data_dir / "photos")


def test_a_label_moves_the_photo_and_exports_as_a_folder_for_each_model(site, leafwatch):
    site.drop_photo("leaf.jpg")
    photo, stick = draw_leaf("scab", 1), site.folder / "stick"
    with visiting(site, folder_camera()) as (node, visitor):
        (link,) = visitor.get("/photos").links("/photo?")
        assert visitor.get(link).text(MARKS) == "Scab"
        for _ in range(2):
            assert "Saved as rust" in visitor.submit(link, label="rust").text()
        assert kept(node) == [("drawn/rust", photo)]
        assert "Scab You: rust" in visitor.get("/photos").text()
        assert leafwatch("export", "--config", site.config_path, "--photos", stick).exit_code == 0

        empty_the_archive(node)
        visitor.submit(link, other=" Fire  Blight")
        assert kept(node) == [("drawn/fire_blight", photo)]
        assert leafwatch("export", "--config", site.config_path, "--photos", stick).exit_code == 0
        assert [path.parent.name for path in stick.glob("corrected/drawn/*/*.jpg")] == ["fire_blight"]
        rows = csv.DictReader((stick / "corrections.csv").read_text("utf-8-sig").splitlines())
        assert [(row["model_label"], row["label"]) for row in rows] == [
            ("scab", "rust"),
            ("scab", "fire_blight"),
        ]

        assert visitor.submit(link, other="../../outside").status == 400
        both = visitor.post(link, {"label": "scab", "other": "left over", "token": visitor.token()})
        assert both.status == 400 and "give only one" in both.text()
        assert kept(node) == [("drawn/fire_blight", photo)]


def test_withdrawing_a_label_never_deletes_the_only_copy(site):
    site.drop_photo("leaf.jpg")
    with visiting(site, folder_camera()) as (node, visitor):
        (link,) = visitor.get("/photos").links("/photo?")
        visitor.submit(link, label="rust")
        empty_the_archive(node)
        page = visitor.submit(link, withdraw="")
        assert kept(node) == []
        assert visitor.get(page.links("/image")[-1]).body == draw_leaf("scab", 1)
        visitor.submit(link, label="scab")
        assert kept(node) == [("drawn/scab", draw_leaf("scab", 1))]


def test_each_leaf_of_a_sheet_is_marked_and_labelled_by_itself(site):
    site.drop_photo("sheet.jpg", photo=sheet_of("healthy", "rust", "scab"))
    with visiting(site, folder_camera()) as (node, visitor):
        page = visitor.get(visitor.get("/photos").links("/photo?")[0])
        names = re.findall(r'marked[^>]*aria-label="\d (\w+)"', page.html)
        assert sorted(names) == ["Healthy", "Rust", "Scab"]
        for _ in range(3):
            page = visitor.submit(page.url, label=re.search(r"The model: (\w+)", page.text())[1])
        assert page.headline == "Your labels"

        judge = LeafClassifier(DRAWN_MODEL).judge
        verdicts = [(folder, judge(photo)) for folder, photo in kept(node)]
        assert [(folder, each.label, each.leaves) for folder, each in verdicts] == [
            (f"drawn/{label}", label, []) for label in ("healthy", "rust", "scab")
        ]
        empty_the_archive(node)
        assert "You: " in visitor.get("/photos").text() and visitor.get("/photos").links("/image")


def test_the_tick_shows_the_growers_class_and_a_new_class_moves_no_button(site):
    site.drop_photo("sheet.jpg", photo=sheet_of("healthy", "rust", "scab"))
    with visiting(site, folder_camera()) as (_, visitor):
        page = visitor.get(visitor.get("/photos").links("/photo?")[0])
        for typed in ("mildew", "canker"):
            page = visitor.submit(page.url, other=typed)
        assert re.findall(r'name="label" value="(\w+)"', page.html)[3:] == ["mildew", "canker"]
        assert sorted(re.findall(r"\d (\w+) ✓", page.text('<nav class="leaves".*?</nav>'))) == [
            "Canker",
            "Mildew",
        ]


def test_a_region_is_cut_out_of_its_frame(site):
    site.drop_photo("frame.jpg", photo=sheet_of("healthy", "scab"))
    with visiting(site, folder_camera() + "scan = {regions = [[0.5, 0, 0.5, 1]]}") as (node, visitor):
        visitor.submit(visitor.get("/photos").links("/photo?")[0], label="scab")
        ((_, photo),) = kept(node)
        verdict = LeafClassifier(DRAWN_MODEL).judge(photo)
        assert (verdict.label, verdict.leaves) == ("scab", [])


def test_one_tap_a_photo_makes_a_set_that_the_trainer_reads(site):
    read_photo_set = needs.library("leafwatch_train.leaf.photos").read_photo_set
    labels = ["healthy"] * 5 + ["scab"] * 5 + ["rust"]
    for seed, label in enumerate(labels):
        site.drop_photo(f"{seed}.jpg", label, seed)
    with visiting(site, folder_camera()) as (_, visitor):
        page = visitor.get(visitor.get("/photos").links("/photo/next")[0])
        for label in reversed(labels):
            assert page.headline == label.title()
            page = visitor.submit(page.url, label=label)
        assert "Healthy 5 Rust 1 (needs 4 more) Scab 5" in page.text()
        assert "leafwatch-train leaf drawn.zip" in page.text()
        download = visitor.get(page.links("/labels/")[0])
        assert visitor.get("/labels/...zip").status == 404
    ZipFile(io.BytesIO(download.body)).extractall(folder := site.folder / "set")
    photos = read_photo_set(folder, None, None)
    assert (photos.classes, len(photos.photos), len(list(folder.rglob("*.jpg")))) == (
        ["healthy", "scab"],
        10,
        11,
    )


def test_labels_of_release_0_2_0_move_to_their_models_folder(site):
    site.drop_photo("leaf.jpg")
    with visiting(site, folder_camera()) as (node, visitor):
        visitor.submit(visitor.get("/photos").links("/photo?")[0], label="rust")
    corrected = node.config.node.data_dir / "corrected"
    (corrected / "drawn" / "rust").rename(corrected / "rust")
    (corrected / "rust" / "by-hand.jpg").write_bytes(b"no record names it")
    with visiting(site, folder_camera()) as (node, visitor):
        assert kept(node) == [("drawn/rust", draw_leaf("scab", 1)), ("unknown/rust", b"no record names it")]
        assert "You: rust" in visitor.get("/photos").text()


@pytest.mark.parametrize(
    ("typed", "folder"),
    [
        ("Black Rot", "black_rot"),
        ("BLACK-ROT ", "black_rot"),
        ("corn maize rust", "Corn_(maize)___Rust"),
        ("Olive bud mite", "aculus_olearius"),
        ("rust/scab", "rust_scab"),
        ("Oídio", "oídio"),
        ("झुलसा रोग", "झुलसा_रोग"),
        ("=SUM(A1)", "sum_a1"),
    ],
)
def test_a_class_has_one_folder_however_it_is_typed(typed, folder):
    assert class_name(typed, ["black_rot", "Corn_(maize)___Rust", "rust/scab", "aculus_olearius"]) == folder


@pytest.mark.parametrize("typed", ["", " ", "..", "a/b", "x" * 61, "Test", "train"])
def test_a_name_that_would_not_be_a_class_folder_is_refused(typed):
    with pytest.raises(InputError):
        class_name(typed, [])


@given(st.text(max_size=80))
def test_any_accepted_name_is_one_visible_folder(typed):
    try:
        name = class_name(typed, [])
    except InputError:
        return
    assert not set(name) & set("/\\\0.") and 0 < len(name.encode()) <= 255
    assert class_name(name, [name]) == name
