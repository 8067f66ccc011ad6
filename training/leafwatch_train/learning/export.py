"""Writes a severity or survey model, after checking each head against its source as the node runs it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from leafwatch.inference.prediction.manifest import Input, TableManifest
from leafwatch.inference.prediction.tensors import Columns, Floats, as_model_sees, to_tensors
from leafwatch_train.export import check_agreement, write_model
from leafwatch_train.learning.graph import GraphBuilder

TOLERANCE = 1e-3
_MADE_UP_ROWS = 200


class Source(Protocol):
    def predict(self, columns: Columns) -> Floats: ...

    def add_to(self, graph: GraphBuilder, all_columns: Columns) -> str: ...


def export(path: Path, manifest: TableManifest, heads: Mapping[str, Source], columns: Columns) -> None:
    """`columns` are the training rows as the user gave them."""
    season = manifest.scope.season if manifest.scope else ()
    real = as_model_sees(manifest.inputs, columns, season)
    made_up = as_model_sees(manifest.inputs, _made_up(manifest.inputs), season)
    graph = GraphBuilder()
    outputs = {name: head.add_to(graph, real) for name, head in heads.items()}
    network = graph.finish(to_tensors(real), outputs)
    for rows in (real, made_up):
        answers = {name: head.predict(rows) for name, head in heads.items()}
        check_agreement(network, to_tensors(rows), answers, TOLERANCE)
    example = {name: tensor[:8] for name, tensor in to_tensors(made_up).items()}
    write_model(path, network, manifest, example, TOLERANCE)


def _made_up(inputs: Sequence[Input]) -> Columns:
    """Rows with what the training rows may lack: gaps, unseen categories and values out of range."""
    random = np.random.default_rng(0)
    columns = {}
    for each in inputs:
        if each.categories is not None:
            columns[each.name] = random.choice([*each.categories, "", "unseen"], _MADE_UP_ROWS).astype(object)
        else:
            low, high = each.low or 0, each.high or 0
            values = low + (high - low) * random.uniform(-0.1, 1.1, _MADE_UP_ROWS)
            columns[each.name] = np.where(random.random(_MADE_UP_ROWS) < 0.1, np.nan, values)
    return columns
