"""A photo's bytes become upright RGB pixels, at no more resolution than is needed."""

import io
import math
import stat
import warnings
from collections.abc import Sequence
from datetime import datetime, timezone, tzinfo
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageDraw, ImageOps, UnidentifiedImageError

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.base.reason import Reason
from leafwatch.records.scan import Box

Pixels = NDArray[np.uint8]

MAX_BYTES = 80_000_000
MAX_PIXELS = 120_000_000
_MOST_MEMORY = 180_000_000  # for the file and its decoder; the process and its model take the rest of 300 MB
_MOST_KEPT_PIXELS = 8_400_000  # a 4K frame
_KEPT_SIDE = 1400  # the most that anything asks of a larger photo
_BAND_PIXELS = 500_000
FORMAT_NAMES = ("JPEG", "HEIC", "AVIF", "PNG", "WebP", "BMP", "TIFF")
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "AVIF")
_JPEGS = ("JPEG", "MPO")
_SCAN_OF_ONE_COMPONENT = b"\xff\xda\0\x08\x01"
_LOST_ROWS = 0.03  # some webcams lose the last few of every frame
_JPEG_SCALES = (8, 4, 2, 1)
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"heim", b"heis")

# Pillow warns of damaged metadata, which costs a verdict nothing, and of sizes within our own limit.
warnings.filterwarnings("ignore", module=r"PIL\.")


class UnreadableError(InputError):
    """The file is no whole photo, or is too large. Trying again would not help."""


def read_photo(path: Path) -> bytes:
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise UnreadableError(Reason("photo-no-file"))
        _refuse_large_file(facts.st_size)
        with io.FileIO(path) as file:
            return file.readall()
    except OSError as error:
        raise UnreadableError(Reason("photo-not-read", error=error.strerror)) from None


class Decoder:
    """Gives one photo at several sizes, and decodes it again only for more detail than it has."""

    def __init__(self, photo: bytes) -> None:
        self._photo = photo
        self.image = _open(photo)
        """For its metadata."""
        self.size, self._is_jpeg = self.image.size, self.image.format in _JPEGS
        self._least_scale = math.ceil(math.sqrt(math.prod(self.size) / _MOST_KEPT_PIXELS))
        if self.image.format == "PNG" and self._least_scale > 1:
            self.image.info.setdefault("exif", b"")  # or else Pillow would decode it whole, in search of EXIF
        self._by_scale: dict[int, Image.Image] = {}
        self._arrays: dict[tuple[int, int], Pixels] = {}

    @classmethod
    def of(cls, photo: "bytes | Decoder") -> "Decoder":
        return photo if isinstance(photo, Decoder) else cls(photo)

    def pixels(self, shortest_side: float) -> tuple[Pixels, int]:
        """The pixels, shrunk by a whole factor while the shorter side stays that long; and that factor.

        They are never more than a 4K frame's. DeviceError if memory ran out.
        """
        scale = self._scale_for(shortest_side)
        scale = max((each for each in self._by_scale if each <= scale), default=scale)
        if scale not in self._by_scale:
            self._by_scale[scale] = self._decode(scale)
        image = self._by_scale[scale]
        rest = max(1, int(min(image.size) / shortest_side))
        if (scale, rest) not in self._arrays:
            self._arrays[scale, rest] = np.asarray(image.reduce(rest) if rest > 1 else image)
        return self._arrays[scale, rest], scale * rest

    def _scale_for(self, shortest_side: float) -> int:
        """Only JPEG can be decoded at a fraction of its size. Anything else is decoded once."""
        least = self._least_scale
        if not self._is_jpeg:
            return max(least, min(self.size) // _KEPT_SIDE) if least > 1 else 1
        most = min(self.size) / shortest_side
        return next(each for each in _JPEG_SCALES if each <= most or each / 2 < least)

    def _decode(self, scale: int) -> Image.Image:
        # The full size is let go at once, so it has an image of its own.
        is_first = not self._by_scale and (self._is_jpeg or scale == 1)
        image = self.image if is_first else _open(self._photo)
        try:
            if self._is_jpeg:
                image.draft("RGB", (max(1, image.width // scale), max(1, image.height // scale)))
                _refuse_lost_rows(image)
            elif scale > 1:
                image = _shrunk(image, self._photo, scale)
            ImageOps.exif_transpose(image, in_place=True)
            return _as_rgb(image)
        except UnreadableError:
            raise
        except Exception as error:  # Pillow's decoders share no narrower base
            raise _failure(error) from None


def decode(photo: bytes, shortest_side: float) -> tuple[Pixels, int]:
    return Decoder(photo).pixels(shortest_side)


def shrunk_jpeg(photo: bytes | Decoder, longest_side: int, marked: Sequence[Box] = ()) -> bytes:
    """An upright copy without metadata, for alerts and pages. InputError if the photo is unreadable."""
    decoder = Decoder.of(photo)
    image = Image.fromarray(decoder.pixels(longest_side * min(decoder.size) / max(decoder.size))[0])
    image.thumbnail((longest_side, longest_side))
    for box in marked:
        left, top, across, down = np.multiply(box, image.size * 2).tolist()
        ImageDraw.Draw(image).rectangle(
            (left - 4, top - 4, left + across + 4, top + down + 4), None, "red", 2
        )
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def taken_at(photo: bytes | Decoder, zone: tzinfo) -> datetime | None:
    """The time in the photo's EXIF, in UTC. `zone` is that of a camera which names none."""
    try:
        time = camera_time(Decoder.of(photo).image)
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


class _SharedBytes(io.BytesIO):
    """Pillow asks for the buffer only to learn its length, and BytesIO would copy the whole file for that."""

    def getbuffer(self) -> Any:
        return memoryview(self.getvalue())


def _open(photo: bytes) -> Image.Image:
    """Reads the header only, and refuses a photo that would take too much memory."""
    _refuse_large_file(len(photo))
    formats: tuple[str, ...] = _FORMATS
    if photo[4:8] == b"ftyp" and any(brand in photo[8:64] for brand in _HEIC_BRANDS):
        import pillow_heif  # here, so that only those with such photos pay for its memory

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        formats = ("HEIF",)
    file = _SharedBytes(photo)
    try:
        image = Image.open(file, formats=formats)
        each_pixel = _bytes_per_pixel(image, photo.startswith(_SCAN_OF_ONE_COMPONENT, file.tell() - 10))
    except Image.DecompressionBombError:
        raise UnreadableError(Reason("photo-too-many-pixels", most=MAX_PIXELS // 10**6)) from None
    except UnidentifiedImageError:
        cause = Reason("photo-unknown-format", formats=FORMAT_NAMES) if photo else Reason("photo-empty")
        raise UnreadableError(cause) from None
    except Exception as error:
        raise _failure(error) from None
    copies = {"WEBP": 3, "HEIF": 2}.get(image.format or "", 1)
    most = int(min(MAX_PIXELS, (_MOST_MEMORY - copies * len(photo)) / each_pixel))
    if image.width * image.height > most:
        raise UnreadableError(Reason("photo-too-many-pixels", most=most // 10**6))
    return image


def _bytes_per_pixel(image: Any, has_several_scans: bool) -> float:
    """What the photo's decoder needs, as measured, with the copy that is kept."""
    if image.format in _JPEGS:
        # With several scans, each sample waits as two bytes until the last one has been read.
        samples = [across * down for _, across, down, _ in image.layer]
        is_buffered = image.info.get("progressive") or (has_several_scans and len(samples) > 1)
        return 0.4 + (2 * sum(samples) / max(samples) if is_buffered else 0)
    if image.format == "HEIF":
        is_usual = (image.mode, image.info.get("chroma")) == ("RGB", 420)
        return 17 if not is_usual else 6 if image.info["bit_depth"] == 8 else 9
    if image.format == "TIFF":
        tags, tag = image.tag_v2, ExifTags.Base
        is_in_strips = image.info["compression"] == "raw" or len(tags.get(tag.StripOffsets, ())) > 16
        return 4.5 if is_in_strips and tags.get(tag.Orientation, 1) == 1 else 12
    return {"PNG": 4.5, "BMP": 4.5, "WEBP": 9}.get(image.format, 13)


def _refuse_large_file(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(Reason("photo-too-many-bytes", most=MAX_BYTES // 10**6))


def _failure(error: Exception) -> Exception:
    """Most decoders report a lack of memory as damage, so the photo is blamed only if memory is to be had."""
    try:
        np.empty(_MOST_MEMORY, np.uint8)
    except MemoryError as lack:
        error = lack
    if isinstance(error, MemoryError):
        return DeviceError("there is not enough free memory to decode a photo")
    return UnreadableError(Reason("photo-damaged", error=str(error).strip()))


def _shrunk(image: Image.Image, photo: bytes, scale: int) -> Image.Image:
    """Converts and shrinks the image band by band, so that no second copy has the full size."""
    whole = _without_pillow(image, photo)
    width, height = image.size
    small = Image.new("RGB", (math.ceil(width / scale), math.ceil(height / scale)))
    rows = scale * math.ceil(_BAND_PIXELS / width / scale)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        band = image.crop((0, top, width, bottom)) if whole is None else Image.fromarray(whole[top:bottom])
        small.paste(_as_rgb(band).reduce(scale), (0, top // scale))
    small.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return small


def _without_pillow(image: Image.Image, photo: bytes) -> NDArray[Any] | None:
    """The pixels of a HEIC or WebP photo, of which Pillow would hold several copies at once."""
    if image.format == "HEIF":
        import pillow_heif

        return np.asarray(pillow_heif.open_heif(_SharedBytes(photo)))
    if image.format == "WEBP":
        import cv2

        whole = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_UNCHANGED)
        if whole is None:
            raise ValueError("its picture cannot be decoded")
        return cv2.cvtColor(whole, cv2.COLOR_BGRA2RGBA if whole.shape[2] == 4 else cv2.COLOR_BGR2RGB, whole)
    image.load()
    return None


def _refuse_lost_rows(jpeg: Image.Image) -> None:
    """Where data is missing but the end marker is not, decoders fill in grey, which hides any lesion."""
    strip = jpeg.resize((8, jpeg.height), Image.Resampling.NEAREST).tobytes()
    grey_row = b"\x80" * (len(strip) // jpeg.height)
    # A photo that also begins with that grey has it as its backdrop.
    if not strip.startswith(grey_row) and strip.count(grey_row) > _LOST_ROWS * jpeg.height:
        raise UnreadableError(Reason("photo-rows-missing"))


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGB", image.size, "white")
        cut_out = image if image.mode == "RGBA" else image.convert("RGBA")
        paper.paste(cut_out, mask=cut_out)
        return paper
    return image if image.mode == "RGB" else image.convert("RGB")
