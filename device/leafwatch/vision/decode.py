"""A photo's bytes become upright RGB pixels, at no more resolution than is needed."""

import io
import stat
import warnings
from datetime import datetime, timezone, tzinfo
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from leafwatch.errors import InputError

Pixels = NDArray[np.uint8]

MAX_BYTES = 200_000_000
MAX_JPEG_PIXELS = 120_000_000
MAX_OTHER_PIXELS = 52_000_000  # only JPEG can be decoded at a fraction of its size
_TOO_LARGE = (
    f"the photo is past the limit of {MAX_JPEG_PIXELS // 10**6} megapixels for JPEG, "
    f"{MAX_OTHER_PIXELS // 10**6} for other formats, and {MAX_BYTES // 10**6} MB; save it smaller"
)
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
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
    image = _open(photo)
    width, height = image.size
    factor = max(1, int(min(width, height) / shortest_side))
    try:
        if factor < 16 and _is_ordinary_jpeg(image, photo):
            return _decode_with_opencv(photo, factor)
        image.draft("RGB", (width // factor, height // factor))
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
    limit = MAX_JPEG_PIXELS if image.format in ("JPEG", "MPO") else MAX_OTHER_PIXELS
    if image.width * image.height > limit or len(photo) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    return image


def _is_ordinary_jpeg(image: Image.Image, photo: bytes) -> bool:
    """Whole, upright and in colour. OpenCV would fill the rest of a cut-off file with grey."""
    is_whole_jpeg = (image.format, image.mode) == ("JPEG", "RGB") and photo.endswith(b"\xff\xd9")
    return is_whole_jpeg and image.getexif().get(ExifTags.Base.Orientation, 1) == 1


def _decode_with_opencv(photo: bytes, most: int) -> tuple[Pixels, int]:
    """A fifth quicker than Pillow, which copies its pixels twice on their way to NumPy."""
    import cv2

    sizes = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
    factor = next((each for each in sizes if each <= most), 1)
    pixels = cv2.imdecode(np.frombuffer(photo, np.uint8), sizes.get(factor, cv2.IMREAD_COLOR))
    if pixels is None:
        raise ValueError("its JPEG data is broken")
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)), factor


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
