import io
import struct
import subprocess
import sys
import zlib
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from leafwatch.base.errors import InputError
from leafwatch.vision.decode import Decoder, decode, read_photo, shrunk_jpeg, taken_at
from tests.vision.photos import drawn, saved

MADRID = ZoneInfo("Europe/Madrid")
pillow_heif.register_heif_opener()


def exif(orientation=1, **fields):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in fields.items()})
    return tags


def gap(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image)).mean()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_photo_is_turned_upright(form, orientation, turn):
    photo = saved(drawn().rotate(turn, expand=True), form, exif=exif(orientation))
    assert gap(decode(photo, 360)[0], drawn()) < 3


@pytest.mark.parametrize(
    ("form", "mode"), [("PNG", "RGB"), ("PNG", "P"), ("BMP", "RGB"), ("TIFF", "RGB"), ("JPEG", "CMYK")]
)
def test_each_form_gives_the_same_pixels(form, mode):
    image = drawn().quantize() if mode == "P" else drawn().convert(mode)
    assert gap(decode(saved(image, form), 360)[0], drawn()) < 3


def test_an_orientation_in_xmp_alone():
    xmp = b'http://ns.adobe.com/xap/1.0/\0<rdf:Description tiff:Orientation="6"/>'
    photo = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp + saved(drawn())[2:]
    assert decode(photo, 360)[0].shape == (480, 360, 3)


def test_a_jpeg_with_a_flaw_or_a_trailer_is_still_read():
    """Webcams leave stray bytes between the segments, and phones append a film."""
    photo = saved(drawn())
    for flawed in (photo.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1), photo + b"a maker's trailer"):
        assert gap(decode(flawed, 360)[0], drawn()) < 3


def test_a_grey_backdrop_is_not_lost_data():
    pixels = np.full((360, 480, 3), 128)
    pixels[160:240, 80:400] = (60, 120, 40)
    assert gap(decode(saved(pixels), 360)[0], pixels) < 3


def test_a_heic_photo_is_read_upright_with_its_time():
    tags = exif(6, DateTimeOriginal="2024:07:01 12:00:00")
    photo = saved(drawn().rotate(90, expand=True), "HEIF", exif=tags.tobytes(), quality=70)
    assert gap(decode(photo, 360)[0], drawn()) < 3
    assert taken_at(photo, MADRID).hour == 10
    with pytest.raises(InputError, match="cut off"):
        decode(photo[: len(photo) // 2], 360)


def test_libheif_is_past_the_releases_with_known_flaws():
    assert tuple(map(int, pillow_heif.libheif_version().split("."))) >= (1, 23, 6)


@pytest.mark.parametrize(
    ("form", "mode"),
    [("PNG", "P"), ("PNG", "RGBA"), ("WEBP", "RGB"), ("WEBP", "RGBA"), ("TIFF", "RGB"), ("HEIF", "RGB")],
)
def test_a_photo_that_is_shrunk_band_by_band_is_the_same_upright_picture(monkeypatch, form, mode):
    monkeypatch.setattr("leafwatch.vision.decode._MOST_KEPT_PIXELS", 50_000)
    monkeypatch.setattr("leafwatch.vision.decode._BAND_PIXELS", 10_000)
    turned = drawn().rotate(90, expand=True)
    image = turned.quantize() if mode == "P" else turned.convert(mode)
    pixels, factor = decode(saved(image, form, exif=exif(6).tobytes()), 360)
    assert factor == 2 and gap(pixels, drawn().reduce(2)) < 3


def judged_in_a_process(path, before=""):
    """The status of the photo, and the most memory that the process took."""
    script = f"""
import re, resource, pathlib
from leafwatch.base.errors import DeviceError
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, taken_at
size = lambda name: 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
classifier, photo = LeafClassifier("symptoms"), pathlib.Path("{path}").read_bytes()
{before}
try:
    taken_at(decoder := Decoder(photo), None)
    print(classifier.judge(decoder).status, size("VmHWM"))
except DeviceError:
    print("later", 0)
"""
    status, peak = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return status, int(peak)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    ("form", "mode", "size", "options"),
    [
        ("JPEG", "RGB", (8160, 6120), {"progressive": True}),
        ("PNG", "RGBA", (6800, 5100), {"compress_level": 1}),
        ("WEBP", "RGB", (4800, 3600), {"method": 0}),
    ],
)
def test_a_large_photo_takes_under_300_mb_and_is_not_blamed_for_a_lack_of_memory(
    tmp_path, form, mode, size, options
):
    path = tmp_path / "large"
    drawn().convert(mode).resize(size, Image.Resampling.NEAREST).save(path, form, **options)
    status, peak = judged_in_a_process(path)
    assert status not in ("unreadable", "later") and peak < 300e6
    little_memory = 'resource.setrlimit(resource.RLIMIT_AS, [size("VmSize") + 40_000_000] * 2)'
    assert judged_in_a_process(path, little_memory)[0] == "later"


def test_a_progressive_jpeg_has_a_lower_limit_than_an_ordinary_one():
    sizes = struct.pack(">HH", 360, 480), struct.pack(">HH", 9000, 12000)
    assert Decoder(saved(drawn()).replace(*sizes, 1)).size == (12000, 9000)
    with pytest.raises(InputError, match="at most 52 megapixels"):
        Decoder(saved(drawn(), progressive=True).replace(*sizes, 1))


def test_too_many_pixels_in_a_jpeg_are_refused_from_the_header():
    photo = saved(drawn()).replace(struct.pack(">HH", 360, 480), struct.pack(">HH", 12000, 12000), 1)
    with pytest.raises(InputError, match="megapixels"):
        decode(photo, 1400)


def test_grey_of_8_and_16_bits():
    grey = drawn().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    for photo in (saved(grey), saved(deep, "PNG")):
        assert gap(decode(photo, 360)[0], grey.convert("RGB")) < 3


def test_what_is_transparent_becomes_paper():
    cut_out = np.zeros((40, 40, 4), np.uint8)
    cut_out[10:30, 10:30] = (20, 120, 30, 255)
    pixels, _ = decode(saved(cut_out, "PNG"), 40)
    assert (pixels[0, 0].tolist(), pixels[20, 20].tolist()) == ([255, 255, 255], [20, 120, 30])


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
def test_a_large_photo_is_shrunk_no_further_than_asked(form):
    pixels, factor = decode(saved(drawn().resize((1600, 1200)), form), 300)
    assert (pixels.shape, factor) == ((300, 400, 3), 4)


@pytest.mark.parametrize(
    ("photo", "says"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
        (saved(drawn())[:9000], "cut off"),
        (saved(drawn(), progressive=True)[:9000], "cut off"),
        (saved(drawn())[:9000] + saved(drawn())[15000:], "picture is missing"),
        (saved(drawn(), "AVIF")[:900], "cut off"),
        (saved(drawn(), "PNG")[:9000], "cut off"),
        (saved(drawn())[:9000] + b"\xff\xd9", "picture is missing"),
        (saved(drawn().convert("L"), exif=exif(6))[:9000] + b"\xff\xd9", "picture is missing"),
    ],
    ids=range(10),
)
def test_a_bad_photo_is_refused_by_name(photo, says):
    with pytest.raises(InputError, match=says):
        decode(photo, 256)


@pytest.mark.parametrize("side", [8000, 60000])
def test_too_many_pixels_are_refused_from_the_header(side):
    photo = bytearray(saved(drawn(), "PNG"))
    photo[16:24] = struct.pack(">II", side, side)
    photo[29:33] = struct.pack(">I", zlib.crc32(photo[12:29]))
    with pytest.raises(InputError, match="megapixels"):
        decode(bytes(photo), 256)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.jpg").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(InputError, match="80 MB"):
        read_photo(tmp_path / "film.jpg")


SMALL = [saved(drawn().resize((64, 48)), form, exif=exif(6)) for form in ("JPEG", "PNG", "WEBP", "TIFF")]


@given(st.sampled_from(SMALL), st.dictionaries(st.integers(0, 250), st.integers(0, 255), max_size=4))
def test_damage_never_raises_from_the_classifier(classifier, photo, damage):
    damaged = bytes(damage.get(place, byte) for place, byte in enumerate(photo))
    verdict = classifier.judge(damaged)
    assert verdict.status == "ok" or verdict.cause


@pytest.mark.parametrize(
    ("fields", "hour"),
    [
        ({"DateTimeOriginal": "2024:07:01 12:00:00"}, 10),
        ({"DateTimeOriginal": "2024:07:01 12:00:00", "OffsetTimeOriginal": "-04:00"}, 16),
        ({"DateTimeOriginal": "2024:07:01 12:00:00", "OffsetTimeOriginal": "   :  "}, 10),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
        ({}, None),
    ],
)
def test_the_time_of_a_photo(fields, hour):
    expected = hour and datetime(2024, 7, 1, hour, tzinfo=timezone.utc)
    assert taken_at(saved(drawn(), exif=exif(**fields)), MADRID) == expected


def test_a_shrunk_copy_is_upright_and_carries_no_metadata():
    photo = saved(drawn(), exif=exif(6, DateTimeOriginal="2024:07:01 12:00:00"))
    copy = Image.open(io.BytesIO(shrunk_jpeg(photo, 200)))
    assert (copy.size, dict(copy.getexif())) == ((150, 200), {})
