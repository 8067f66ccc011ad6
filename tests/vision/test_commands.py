import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from tests.vision.photos import drawn, on_one_sheet, saved


@pytest.fixture
def classify(leafwatch):
    return lambda *arguments: leafwatch("classify", "--model", DRAWN_MODEL, *arguments)


@pytest.fixture
def orchard(tmp_path):
    files = {
        "Güney/IMG_10.JPG": draw_leaf("rust", 1),
        "Güney/IMG_9.jpeg": draw_leaf("healthy", 1),
        "Güney/cut.jpg": draw_leaf("rust", 2)[:3000],
        "Güney/iphone.HEIC": b"\0\0\0\x18ftypheic",
        "Güney/._IMG_10.JPG": b"resource fork",
        "Güney/notes.txt": b"row 3",
        "Güney/@eaDir/thumb.jpg": draw_leaf("scab", 1),
        "北/IMG_10.JPG": saved(on_one_sheet(["healthy", "scab", "healthy", "healthy"], columns=2)),
        "北/scan.PNG": saved(drawn("healthy").convert("RGBA"), "PNG"),
    }
    for name, content in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    return tmp_path / "in"


def lines(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_folder_as_users_have_it(classify, orchard, threads):
    rows = lines(classify("--json", "--threads", threads, orchard))
    assert [(Path(row["file"]).name, row["status"], row["label"], len(row["leaves"])) for row in rows] == [
        ("cut.jpg", "unreadable", None, 0),
        ("IMG_9.jpeg", "ok", "healthy", 0),
        ("IMG_10.JPG", "ok", "rust", 0),
        ("iphone.HEIC", "unreadable", None, 0),
        ("IMG_10.JPG", "ok", "scab", 4),
        ("scan.PNG", "ok", "healthy", 0),
    ]


def test_it_prints_for_people(classify, orchard):
    result = classify(orchard)
    printed = result.stdout
    assert result.stderr == "Skipped 1 file that is not a photo in a known format: 1 .txt\n"
    assert "25.0 to 75.0 % of these may be diseased" in classify("--summary", orchard).stdout
    assert "cut.jpg: unreadable: The photo is damaged or cut off" in printed
    assert "IMG_10.JPG: rust (" in printed


def test_incidence_counts_leaves_by_folder(classify, orchard, tmp_path):
    south, north = lines(classify("--summary", "--json", "--csv", tmp_path / "out.csv", orchard))
    assert (south["leaves"], south["not_judged"], south["incidence_pct"]) == (4, 2, None)
    assert (south["least_pct"], south["most_pct"]) == (25, 75)
    # Wilson's interval for 1 of 5.
    assert (north["incidence_pct"], north["low_pct"], north["high_pct"]) == (20, 3.6, 62.4)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [(row["incidence_pct"], row["scab leaves"]) for row in csv.DictReader(file)] == [
            ("", "0"),
            ("20.0", "1"),
        ]


def test_a_name_stays_text_in_a_spreadsheet(classify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("=1+1.jpg").write_bytes(draw_leaf("rust", 0))
    classify("--csv", "out.csv", "=1+1.jpg")
    assert Path("out.csv").read_text(encoding="utf-8").splitlines()[1].startswith("'=1+1.jpg,ok,rust")


def test_drawings_keep_the_tree_and_are_not_judged_again(classify, orchard):
    first, second = (lines(classify("--json", "--annotate", orchard / "seen", orchard)) for _ in range(2))
    assert first == second
    drawings = sorted((orchard / "seen").rglob("IMG_10*"))
    assert [path.parent.name for path in drawings] == ["Güney", "北"]
    assert Image.open(drawings[0]).width == 960


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--region", "10,10,200,200"], "fractions of the photo"),
        (["--csv", "no/such/out.csv"], "folder that exists"),
        (["--model", "olvie"], "no such model"),
    ],
)
def test_a_mistake_gets_a_message(classify, orchard, arguments, says):
    result = classify(*arguments, orchard)
    assert (result.exit_code, result.stdout) == (1, "")
    assert says in result.stderr


def test_a_folder_without_photos(classify, tmp_path):
    assert "no JPEG" in classify(tmp_path).stderr


def test_a_cut_off_model(classify, orchard, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(DRAWN_MODEL.read_bytes()[:9000])
    assert "cut.onnx: not a whole" in classify("--model", tmp_path / "cut.onnx", orchard).stderr


def test_bench_times_every_photo(leafwatch):
    (row,) = lines(leafwatch("bench", "--model", DRAWN_MODEL, "--seconds", 0, "--json"))
    assert (row["runs"], row["photos"]) == (6, "drawn")
    assert 0 < row["median_ms"] <= row["p95_ms"]
