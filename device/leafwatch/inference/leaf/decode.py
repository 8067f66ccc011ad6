"""A photo's bytes become upright RGB pixels, at no more resolution than is needed."""

import io
import stat
import warnings
from datetime import datetime, timezone, tzinfo
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from leafwatch.base.errors import InputError

Pixels = NDArray[np.uint8]

MAX_BYTES = 200_000_000
MAX_JPEG_PIXELS = 120_000_000
MAX_OTHER_PIXELS = 52_000_000  # only JPEG can be decoded at a fraction of its size
_TOO_LARGE = (
    f"the photo is past the limit of {MAX_JPEG_PIXELS // 10**6} megapixels for JPEG, "
    f"{MAX_OTHER_PIXELS // 10**6} for other formats, and {MAX_BYTES // 10**6} MB; save it smaller"
)
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_JPEGS = ("JPEG", "MPO")
_LOST_ROWS = 0.03  # some webcams lose the last few of every frame
_START_OF_SCAN = b"\xff\xda\0\x0c\3"
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")

# Pillow warns of damaged metadata, which costs a verdict nothing, and of sizes within our own limit.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_photo(path: Path) -> bytes:
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise InputError("this is not an ordinary file")
        if facts.st_size > MAX_BYTES:
            raise InputError(_TOO_LARGE)
        with io.FileIO(path) as file:
            return file.readall()
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None


def decode(photo: bytes, shortest_side: float) -> tuple[Pixels, int]:
    """The pixels, shrunk by a whole factor while the shorter side stays that long; and that factor."""
    if decoded := _decode_ordinary_jpeg(photo, shortest_side):
        return decoded
    image = _open(photo)
    width, height = image.size
    factor = max(1, int(min(width, height) / shortest_side))
    try:
        image.draft("RGB", (width // factor, height // factor))
        if image.format in _JPEGS:
            _refuse_lost_rows(image)
        image = _as_rgb(image)
        if (rest := int(min(image.size) / shortest_side)) > 1:
            image = image.reduce(rest)
        return np.asarray(image), round(max(width, height) / max(image.size))
    except Exception as error:  # Pillow's decoders share no narrower base
        raise InputError(f"the photo is damaged or cut off ({error}); copy or take it again") from None


def shrunk_jpeg(photo: bytes, longest_side: int) -> bytes:
    """An upright copy without metadata, for alerts and pages. InputError if the photo is unreadable."""
    size = _open(photo).size
    image = Image.fromarray(decode(photo, longest_side * min(size) / max(size))[0])
    image.thumbnail((longest_side, longest_side))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def taken_at(photo: bytes, zone: tzinfo) -> datetime | None:
    """The time in the photo's EXIF, in UTC. `zone` is that of a camera which names none."""
    try:
        exif = _open(photo).getexif().get_ifd(ExifTags.IFD.Exif)
        local = exif[ExifTags.Base.DateTimeOriginal].strip("\0 ")
        if offset := exif.get(ExifTags.Base.OffsetTimeOriginal, "").strip("\0 :"):
            return datetime.strptime(local + offset, "%Y:%m:%d %H:%M:%S%z").astimezone(timezone.utc)
        return datetime.strptime(local, "%Y:%m:%d %H:%M:%S").replace(tzinfo=zone).astimezone(timezone.utc)
    except Exception:  # absent, blank or damaged: cameras write anything here
        return None


def _open(photo: bytes) -> Image.Image:
    """Reads the header only."""
    if photo[4:8] == b"ftyp" and photo[8:12] in _HEIF_BRANDS:
        raise InputError(
            "HEIC photos are not read; save it as JPEG (iPhone: Camera, Formats, Most Compatible)"
        )
    try:
        image = Image.open(io.BytesIO(photo), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        problem = "this is not a JPEG, PNG, WebP, BMP or TIFF photo" if photo else "the file is empty"
        raise InputError(f"{problem}; copy or take it again") from None
    except Exception as error:
        raise InputError(f"the photo is damaged or cut off ({error}); copy or take it again") from None
    limit = MAX_JPEG_PIXELS if image.format in _JPEGS else MAX_OTHER_PIXELS
    if image.width * image.height > limit or len(photo) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    return image


def _decode_ordinary_jpeg(photo: bytes, shortest_side: float) -> tuple[Pixels, int] | None:
    """A fifth quicker than Pillow. None unless the photo is flawless, upright and within the limits."""
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(photo)
        most = min(height, width) / shortest_side
        if colours != "YCbCr" or most >= 16 or height * width > MAX_JPEG_PIXELS or len(photo) > MAX_BYTES:
            return None
        header = photo[: photo.find(_START_OF_SCAN)]
        may_be_turned = b"Exif\0\0" in header or b"tiff:Orientation" in header
        if may_be_turned and _open(photo).getexif().get(ExifTags.Base.Orientation, 1) != 1:
            return None
        factor = next((each for each in (8, 4, 2) if each <= most), 1)
        return simplejpeg.decode_jpeg(photo, min_height=height // factor, min_width=width // factor), factor
    except Exception:  # Pillow then reads it, or says what is wrong
        return None


def _refuse_lost_rows(jpeg: Image.Image) -> None:
    """Where data is missing but the end marker is not, decoders fill in grey, which hides any lesion."""
    rows = np.asarray(jpeg.resize((8, jpeg.height), Image.Resampling.NEAREST)).reshape(jpeg.height, -1)
    if np.mean((rows == 128).all(axis=1)) > _LOST_ROWS:
        raise ValueError("part of its picture is missing")


def _as_rgb(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGB", image.size, "white")
        cut_out = image if image.mode == "RGBA" else image.convert("RGBA")
        paper.paste(cut_out, mask=cut_out)
        return paper
    return image if image.mode == "RGB" else image.convert("RGB")
