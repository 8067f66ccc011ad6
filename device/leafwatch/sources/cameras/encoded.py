"""What the bytes of a photo tell without being decoded."""

import hashlib

from leafwatch.base.reason import Reason

LARGEST_PHOTO_BYTES = 64_000_000
TOO_LARGE = Reason("photo-too-many-bytes", most=LARGEST_PHOTO_BYTES // 10**6)

_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_PNG_START = b"\x89PNG"


def is_cut_off(photo: bytes) -> bool:
    """Whether these bytes are only the beginning of a photo."""
    if photo.startswith(_JPEG_START):
        return photo.find(_JPEG_END, _pixels_start(photo)) < 0
    if photo.startswith(_PNG_START):
        return b"IEND\xaeB`\x82" not in photo
    if photo.startswith(b"RIFF"):
        return len(photo) < 8 + int.from_bytes(photo[4:8], "little")
    if photo.startswith(b"BM"):
        return len(photo) < int.from_bytes(photo[2:6], "little")
    return not any(photo[:16])  # empty, or space that a file server has set aside


def fingerprint(photo: bytes) -> str:
    """A digest that is the same for the same picture, even under a new EXIF time."""
    start = _pixels_start(photo) if photo.startswith(_JPEG_START) else 0
    return hashlib.blake2b(memoryview(photo)[start:], digest_size=16).hexdigest()


def _pixels_start(jpeg: bytes) -> int:
    """Steps over the header's segments, one of which may hold a whole thumbnail."""
    at = len(_JPEG_START)
    while jpeg.startswith(b"\xff", at) and not jpeg.startswith(_JPEG_SCAN, at):
        is_padding = jpeg.startswith(b"\xff\xff", at)
        at += 1 if is_padding else 2 + int.from_bytes(jpeg[at + 2 : at + 4], "big")
    return at
