"""What a `frame` model sees in one picture, cell by cell."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from leafwatch.inference.runtime import Graph
from leafwatch.records.scan import Box
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.decode import Pixels

CELL = 32
LEAF_SQUARE = 224
"""The side of the square that holds about one leaf."""
_BLOCK_CELLS = 30  # the side of what the network takes at once, which bounds memory
_MARGIN_CELLS = 3  # a block is seen with these around it, or a lesion on a seam would be missed
_SURE_LEAF, _MAYBE_LEAF = 2.0, 0.0  # log-odds
_NEARER = 0.75  # the quantile of lengths that stands for the nearer leaves
_SPOT_DEPTH = 2.0  # in log-odds below its peak, a spot ends
_MOST_SPOTS = 12

Plane = NDArray[Any]


class Suspect(NamedTuple):
    """A place that may be diseased."""

    score: float
    box: Box
    leaf: float
    """The length of its leaf, as a share of the picture's width."""
    is_checked: bool = True
    """False if it needed a second look, and got none."""
    look: bytes = b""
    label: str = DISEASED


@dataclass(frozen=True)
class Cells:
    lesion: Plane
    leaf: Plane
    length: Plane
    picture: Pixels

    @classmethod
    def of(cls, graph: Graph, picture: Pixels) -> "Cells":
        """The picture's sides are multiples of CELL."""

        def run(down: slice, across: slice) -> Plane:
            top, left = (max(0, part.start - _MARGIN_CELLS) for part in (down, across))
            bottom, right = (part.stop + _MARGIN_CELLS for part in (down, across))
            block = picture[None, CELL * top : CELL * bottom, CELL * left : CELL * right]
            planes = graph.run({"pixels": np.ascontiguousarray(block)})["cells"][0]
            return np.asarray(
                planes[:, down.start - top : down.stop - top, across.start - left : across.stop - left]
            )

        rows, columns = (_blocks(side // CELL) for side in picture.shape[:2])
        lesion, leaf, log_length = np.block([[run(down, across) for across in columns] for down in rows])
        return cls(lesion, leaf, 2**log_length, picture)

    def leaves(self, shortest: float = 0) -> Plane:
        """Which cells surely show a leaf of at least that length."""
        return (self.leaf > _SURE_LEAF) & (self.length >= shortest)

    def nearer_length(self) -> float:
        lengths = self.length[self.leaves()]
        return float(np.quantile(lengths, _NEARER)) if len(lengths) else 0.0

    def spots(self, shortest: float) -> list[Suspect]:
        """The worst places on leaves of at least that length, worst first, each with its score.

        A score pools the lesion odds over one leaf's square, as the network was trained.
        """
        odds = np.exp(self.lesion.astype(float)) * ((self.leaf > _MAYBE_LEAF) & (self.length >= shortest))
        rows, columns = odds.shape
        across = LEAF_SQUARE * columns // self.picture.shape[1]
        spots: list[Suspect] = []
        while len(spots) < _MOST_SPOTS and odds.any():
            pooled = cv2.blur(odds, (across, across), borderType=cv2.BORDER_CONSTANT)
            centre = divmod(int(pooled.argmax()), columns)
            square = tuple(slice(max(0, at - across // 2), at + across // 2 + 1) for at in centre)
            near = odds[square]
            _, parts = cv2.connectedComponents((near > near.max() * math.exp(-_SPOT_DEPTH)).astype(np.uint8))
            x, y, width, height = cv2.boundingRect((parts == parts.flat[near.argmax()]).astype(np.uint8))
            top, left = square[0].start + y, square[1].start + x
            box = (left / columns, top / rows, width / columns, height / rows)
            leaf = float(self.length[square].flat[near.argmax()]) / self.picture.shape[1]
            spots.append(Suspect(math.log(pooled.max()), box, leaf))
            odds[max(0, top - 1) : top + height + 1, max(0, left - 1) : left + width + 1] = 0
        return spots


def _blocks(cells: int) -> list[slice]:
    count = math.ceil(cells / _BLOCK_CELLS)
    return [slice(cells * each // count, cells * (each + 1) // count) for each in range(count)]
