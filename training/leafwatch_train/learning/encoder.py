"""Fills missing numbers, scales them and one-hot codes categories: in NumPy, and the same in the graph."""

import numpy as np
from numpy.typing import NDArray

from leafwatch.inference.prediction.tensors import Columns
from leafwatch_train.learning.graph import ML, GraphBuilder

Matrix = NDArray[np.float32]


def split_by_type(columns: Columns) -> tuple[list[str], list[str]]:
    """The names of the numbers, and those of the categories."""
    categories = [name for name, column in columns.items() if column.dtype == object]
    return [name for name in columns if name not in categories], categories


class Encoder:
    """Works in single precision as the graph does, so that both fall on the same side of a tree's split.

    A missing number becomes the training median. A missing or unseen category is none of the known ones.
    """

    def __init__(self, columns: Columns) -> None:
        self._numbers, categories = split_by_type(columns)
        self._categories = {name: sorted(set(columns[name]) - {""}) or [""] for name in categories}
        raw = self._stack_numbers(columns)
        raw[:, np.isnan(raw).all(axis=0)] = 0
        self._median = np.nanmedian(raw, axis=0)
        filled = np.where(np.isnan(raw), self._median, raw)
        self._mean = filled.mean(axis=0)
        self._spread = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), np.float32(1))
        # The input that each encoded column comes from.
        self.sources = self._numbers + [name for name, known in self._categories.items() for _ in known]

    def __call__(self, columns: Columns) -> Matrix:
        raw = self._stack_numbers(columns)
        scaled = (np.where(np.isnan(raw), self._median, raw) - self._mean) / self._spread
        coded = [columns[name][:, None] == np.array(known) for name, known in self._categories.items()]
        return np.hstack([scaled, *coded], dtype=np.float32)

    def add_to(self, graph: GraphBuilder, all_columns: Columns) -> str:
        """`all_columns` are the graph's inputs, of which this encoder may use only some."""
        all_numbers, all_categories = split_by_type(all_columns)
        parts = []
        if self._numbers:
            raw = graph.pick("numbers", [all_numbers.index(name) for name in self._numbers])
            filled = graph.op("Where", graph.op("IsNaN", raw), self._median, raw)
            parts.append(graph.op("Div", graph.op("Sub", filled, self._mean), self._spread))
        for name, known in self._categories.items():
            text = graph.pick("categories", all_categories.index(name))
            parts.append(graph.op("OneHotEncoder", text, domain=ML, cats_strings=known, zeros=1))
        return graph.op("Concat", *parts, axis=1)

    def _stack_numbers(self, columns: Columns) -> Matrix:
        rows = len(next(iter(columns.values())))
        return np.array([columns[name] for name in self._numbers], np.float32).reshape(-1, rows).T
