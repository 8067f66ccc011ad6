import csv

import pytest
from PIL import ExifTags, Image

from leafwatch.base.errors import InputError
from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.vision.scouting import report
from leafwatch.vision.scouting.classify import classify_photos
from leafwatch.vision.scouting.maps import lay_out_maps
from leafwatch.vision.scouting.photos import JudgedPhoto, Position
from tests import needs
from tests.vision.photos import drawn, on_one_sheet, saved

MARKUP = "<img src=x onerror=alert(1)>"


def tags(day=14, seconds=0, **changes):
    """At 33.5° S, 70.25° W, and so many seconds of arc further south."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2026:05:{day} 23:30:00"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.OffsetTimeOriginal] = "-04:00"
    gps = {
        "GPSLatitudeRef": "S",
        "GPSLatitude": (33, 30, seconds),
        "GPSLongitudeRef": "W",
        "GPSLongitude": (70, 15, 0),
    }
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(
        {ExifTags.GPS[key]: value for key, value in (gps | changes).items()}
    )
    return exif.tobytes()


@pytest.fixture
def folder(tmp_path):
    files = {
        "east/1.jpg": saved(drawn("healthy"), exif=tags()),
        "east/2.avif": saved(drawn("rust"), "AVIF", exif=tags(seconds=3), quality=90, speed=10),
        "east/3.jpg": saved(on_one_sheet(["healthy", "scab"], 2), exif=tags(day=21, seconds=6)),
        "east/film.MOV": b"",
        f"{MARKUP}/{MARKUP}.jpg": saved(drawn("rust")),
        f"{MARKUP}/empty.jpg": b"",
    }
    for name, content in files.items():
        (tmp_path / "round" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "round" / name).write_bytes(content)
    return tmp_path / "round"


def test_the_csv_has_the_cameras_own_date_and_the_position(leafwatch, folder, tmp_path):
    assert leafwatch("classify", "--model", DRAWN_MODEL, "--csv", tmp_path / "out.csv", folder).exit_code == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["taken"], row["latitude"], row["longitude"]) for row in csv.DictReader(file)]
    assert rows[1:4] == [
        ("", "", ""),
        ("2026-05-14T23:30:00-04:00", "-33.5", "-70.25"),
        ("2026-05-14T23:30:00-04:00", "-33.500833", "-70.25"),
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"GPSLatitude": (0, 0, 0), "GPSLongitude": (0, 0, 0)},
        {"GPSStatus": "V"},
        {"GPSLatitude": (133, 0, 0)},
        {"GPSLatitudeRef": ""},
    ],
)
def test_a_position_that_is_none_is_left_out(tmp_path, changes):
    (tmp_path / "a.jpg").write_bytes(saved(drawn(), exif=tags(**changes)))
    (photo,) = classify_photos(str(tmp_path), DRAWN_MODEL).photos
    assert (photo.verdict.label, photo.position) == ("rust", None)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_that_was_turned_upright_keeps_its_tags(tmp_path, form):
    exif = Image.Exif()
    exif.load(tags())
    exif[ExifTags.Base.Orientation] = 6
    (tmp_path / f"a.{form}").write_bytes(saved(drawn(), form, exif=exif.tobytes()))
    (photo,) = classify_photos(tmp_path, DRAWN_MODEL).photos
    assert (photo.taken.day, photo.position) == (14, (-33.5, -70.25))


def test_a_path_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(InputError, match="typo: there is no such"):
        classify_photos(tmp_path / "typo", DRAWN_MODEL)


def test_a_map_is_true_to_scale_and_a_far_field_gets_its_own():
    """At 60° a degree east is half as long as one north, 111 km."""
    places = [(60, 179.9995), (60.001, 179.9995), (60, -179.9985), (61, 179)]
    near, far = lay_out_maps([JudgedPhoto(None, None, position=Position(*each)) for each in places])
    (x, y, _), (_, north_y, _), (east_x, _, _) = near.markers
    metres = near.scale_m / near.scale_length
    assert [(y - north_y) * metres, (east_x - x) * metres] == pytest.approx([111.2, 111.2], abs=0.1)
    assert len(far.markers) == 1


def test_too_many_pictures_and_a_file_that_has_gone_are_said(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_PICTURES", 2)
    scouting = classify_photos(folder, DRAWN_MODEL, threads=1)
    (folder / "east/2.avif").unlink()
    report.write_report(scouting, tmp_path / "round.html")
    page = (tmp_path / "round.html").read_text(encoding="utf-8")
    assert "These are 2 of the 3" in page
    assert "can no longer be read" in page


def test_the_report_on_a_phone_without_internet(leafwatch, folder, tmp_path):
    path = tmp_path / "round.html"
    assert leafwatch("classify", "--model", DRAWN_MODEL, "--report", path, folder).exit_code == 0
    with needs.library("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=needs.program("chromium"), args=["--disable-gpu"])
        page, requests = browser.new_page(viewport={"width": 360, "height": 740}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert "Disease was found on 3 of 6 leaves: 2 rust, 1 scab. 1 leaf could not" in page.inner_text(
            ".lead"
        )
        assert [" ".join(row.split()) for row in page.locator("tr").all_inner_texts()[1:]] == [
            f"{MARKUP} No date Not known: 50 to 100 % of these 1 rust, 1 not judged",
            "east 14 May 2026 50 % (9.5 to 90.5) 1 rust, 1 healthy",
            "east 21 May 2026 50 % (9.5 to 90.5) 1 scab, 1 healthy",
        ]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".maps .diseased").last.click()
        assert page.inner_text(":target b") == "Scab"
        assert "1 .mov" in page.inner_text("footer")
