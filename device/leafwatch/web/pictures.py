"""Photos shrunk for a phone. The child does the decoding; the latest small ones stay in memory."""

from functools import lru_cache, partial
from pathlib import Path

from leafwatch.base.errors import LeafwatchError
from leafwatch.node.child import crop_leaf
from leafwatch.node.inference import Inference
from leafwatch.records.scan import Box
from leafwatch.web.model_calls import FORM_WAIT_S, ModelCalls

SMALL_PX = 400
LARGE_PX = 960  # a phone's 12 megapixels then decode at a quarter of their width, in little memory
WAIT_S = 3
LIGHT_ENOUGH_BYTES = 60_000
SHOWN_BY_BROWSERS = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".jfif": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
}


class Pictures:
    def __init__(self, inference: Inference, model_calls: ModelCalls) -> None:
        self._inference = inference
        self._model_calls = model_calls
        self._small = lru_cache(maxsize=48)(self._shrink)
        self.cut_out = lru_cache(maxsize=4)(self._cut_out)  # the leaf that is shown is the one that is kept

    def shrunk(self, path: Path, is_large: bool) -> bytes | None:
        """None if the file itself should be sent: it is light already, or the child cannot help just now."""
        if path.suffix in SHOWN_BY_BROWSERS and path.stat().st_size <= LIGHT_ENOUGH_BYTES:
            return None
        try:
            return self._shrink(path, LARGE_PX) if is_large else self._small(path, SMALL_PX)
        except LeafwatchError:
            return None

    def _cut_out(self, path: Path, box: Box, leaf_px: int) -> tuple[bytes, Box]:
        work = partial(crop_leaf, path, box, leaf_px)
        return self._model_calls.run(
            lambda: self._inference.child.call(work, FORM_WAIT_S, "cutting out a leaf")
        )

    def _shrink(self, path: Path, longest_side: int) -> bytes:
        return self._model_calls.run(lambda: self._inference.shrink(path, longest_side), WAIT_S)
