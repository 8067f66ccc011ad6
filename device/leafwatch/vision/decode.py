"""A photo's bytes become upright RGB pixels, at no more resolution than is needed."""

import io
import stat
import warnings
from datetime import datetime, timezone, tzinfo
from pathlib import Path

import numpy as np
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
FORMAT_NAMES = "JPEG, HEIC, AVIF, PNG, WebP, BMP or TIFF"
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF")
_JPEGS = ("JPEG", "MPO")
_LOST_ROWS = 0.03  # some webcams lose the last few of every frame
_JPEG_SCALES = (8, 4, 2, 1)
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"heim", b"heis")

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


class Decoder:
    """Gives one photo at several sizes, and decodes it again only for more detail than it has."""

    def __init__(self, photo: bytes) -> None:
        self._photo = photo
        self.image = _open(photo)
        """For its metadata."""
        self.size, self._is_jpeg = self.image.size, self.image.format in _JPEGS
        self._by_scale: dict[int, Image.Image] = {}
        self._arrays: dict[tuple[int, int], Pixels] = {}

    @classmethod
    def of(cls, photo: "bytes | Decoder") -> "Decoder":
        return photo if isinstance(photo, Decoder) else cls(photo)

    def pixels(self, shortest_side: float) -> tuple[Pixels, int]:
        """The pixels, shrunk by a whole factor while the shorter side stays that long; and that factor."""
        most = max(1, min(self.size) / shortest_side)
        scale = next(each for each in _JPEG_SCALES if each <= most) if self._is_jpeg else 1
        scale = max((each for each in self._by_scale if each <= scale), default=scale)
        if scale not in self._by_scale:
            self._by_scale[scale] = self._decode(scale)
        image = self._by_scale[scale]
        rest = max(1, int(min(image.size) / shortest_side))
        if (scale, rest) not in self._arrays:
            self._arrays[scale, rest] = np.asarray(image.reduce(rest) if rest > 1 else image)
        return self._arrays[scale, rest], scale * rest

    def _decode(self, scale: int) -> Image.Image:
        image = _open(self._photo) if self._by_scale else self.image
        try:
            if self._is_jpeg:
                image.draft("RGB", (image.width // scale, image.height // scale))
                _refuse_lost_rows(image)
            return _as_rgb(image)
        except Exception as error:  # Pillow's decoders share no narrower base
            raise _damaged(error) from None


def decode(photo: bytes, shortest_side: float) -> tuple[Pixels, int]:
    return Decoder(photo).pixels(shortest_side)


def shrunk_jpeg(photo: bytes, longest_side: int) -> bytes:
    """An upright copy without metadata, for alerts and pages. InputError if the photo is unreadable."""
    decoder = Decoder(photo)
    image = Image.fromarray(decoder.pixels(longest_side * min(decoder.size) / max(decoder.size))[0])
    image.thumbnail((longest_side, longest_side))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def taken_at(photo: bytes, zone: tzinfo) -> datetime | None:
    """The time in the photo's EXIF, in UTC. `zone` is that of a camera which names none."""
    try:
        time = camera_time(_open(photo))
        return time and time.replace(tzinfo=time.tzinfo or zone).astimezone(timezone.utc)
    except (InputError, OverflowError):
        return None


def camera_time(image: Image.Image) -> datetime | None:
    """The time in its EXIF, which is naive unless the camera names its zone."""
    try:
        exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
        local = exif[ExifTags.Base.DateTimeOriginal].strip("\0 ")
        offset = exif.get(ExifTags.Base.OffsetTimeOriginal, "").strip("\0 :")
        return datetime.strptime(local + offset, "%Y:%m:%d %H:%M:%S" + ("%z" if offset else ""))  # noqa: DTZ007
    except Exception:  # absent, blank or damaged: cameras write anything here
        return None


def _open(photo: bytes) -> Image.Image:
    """Reads the header only."""
    formats: tuple[str, ...] = _FORMATS
    if photo[4:8] == b"ftyp" and any(brand in photo[8:64] for brand in _HEIC_BRANDS):
        import pi_heif  # here, so that only those with such photos pay for its memory

        pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        formats = ("HEIF",)
    try:
        image = Image.open(io.BytesIO(photo), formats=formats)
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        problem = f"this is not a {FORMAT_NAMES} photo, or it is cut off" if photo else "the file is empty"
        raise InputError(f"{problem}; copy or take it again") from None
    except Exception as error:
        raise _damaged(error) from None
    limit = MAX_JPEG_PIXELS if image.format in _JPEGS else MAX_OTHER_PIXELS
    if image.width * image.height > limit or len(photo) > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    return image


def _damaged(error: Exception) -> InputError:
    return InputError(f"the photo is damaged or cut off ({str(error).strip()}); copy or take it again")


def _refuse_lost_rows(jpeg: Image.Image) -> None:
    """Where data is missing but the end marker is not, decoders fill in grey, which hides any lesion."""
    strip = jpeg.resize((8, jpeg.height), Image.Resampling.NEAREST).tobytes()
    grey_row = b"\x80" * (len(strip) // jpeg.height)
    # A photo that also begins with that grey has it as its backdrop.
    if not strip.startswith(grey_row) and strip.count(grey_row) > _LOST_ROWS * jpeg.height:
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
