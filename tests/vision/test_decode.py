import io
import struct
import subprocess
import sys
import zlib
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from leafwatch.base.errors import InputError
from leafwatch.vision.decode import decode, read_photo, shrunk_jpeg, taken_at
from tests import needs
from tests.vision.photos import drawn, saved

MADRID = ZoneInfo("Europe/Madrid")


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


def test_a_heic_photo_is_read_upright_with_its_time(tmp_path):
    """Written in another process, since the encoder's plugin would take the place of ours."""
    needs.library("pillow_heif")
    tags = exif(6, DateTimeOriginal="2024:07:01 12:00:00")
    (tmp_path / "a.png").write_bytes(saved(drawn().rotate(90, expand=True), "PNG", exif=tags))
    script = (
        "import pillow_heif, PIL.Image; pillow_heif.register_heif_opener(); image = PIL.Image.open('a.png');"
        "image.save('a.heic', exif=image.getexif().tobytes(), quality=70)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    photo = (tmp_path / "a.heic").read_bytes()
    assert gap(decode(photo, 360)[0], drawn()) < 3
    assert taken_at(photo, MADRID).hour == 10
    with pytest.raises(InputError, match="cut off"):
        decode(photo[: len(photo) // 2], 360)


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
    with pytest.raises(InputError, match="200 MB"):
        read_photo(tmp_path / "film.jpg")


SMALL = [saved(drawn().resize((64, 48)), form, exif=exif(6)) for form in ("JPEG", "PNG", "WEBP", "TIFF")]


@given(st.sampled_from(SMALL), st.dictionaries(st.integers(0, 250), st.integers(0, 255), max_size=4))
def test_damage_never_raises_from_the_classifier(classifier, photo, damage):
    damaged = bytes(damage.get(place, byte) for place, byte in enumerate(photo))
    verdict = classifier.judge(damaged)
    assert verdict.status == "ok" or verdict.reason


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
