"""Reads a table's columns as inputs, and describes them for the manifest."""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction.manifest import Input
from leafwatch.inference.prediction.tensors import category_key, is_known
from leafwatch.tables import Table

MOST_ROWS = 5000
MOST_INPUTS = 200


def refuse_if_large(table: Table, rows: int, inputs: int) -> None:
    if rows > MOST_ROWS or inputs > MOST_INPUTS:
        raise InputError(
            f"{table.place}: {rows} rows of {inputs} inputs are past the limit of {MOST_ROWS} rows and "
            f"{MOST_INPUTS} inputs; average the replicates, or leave columns out"
        )


def unit_of(column: str) -> str:
    """From a heading such as "Ca (mg/kg)" or "blast_pct"."""
    if bracketed := re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$", column):
        return bracketed[1]
    return "%" if re.search(r"%|(?<![a-z])(pct|percent)", column.lower()) else ""


def with_range(bare: Input, values: NDArray[Any]) -> Input:
    """Adds what the training rows hold: their range, or their categories in the commonest spelling."""
    known = values[is_known(values)]
    if values.dtype != object:
        return bare.model_copy(update={"low": float(np.min(known)), "high": float(np.max(known))})
    spellings = {category_key(text): text for text, _ in reversed(Counter(known).most_common())}
    return bare.model_copy(update={"categories": sorted(spellings.values())})
