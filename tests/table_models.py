"""Severity and survey model files with answers that can be worked out by hand, made without scikit-learn."""

import numpy as np

from leafwatch.inference.prediction.manifest import (
    Head,
    Input,
    Margins,
    RowKeys,
    SeverityScope,
    TableManifest,
)
from leafwatch_train.export import write_model
from leafwatch_train.learning.graph import GraphBuilder

MARGINS = Margins(near_zero_below=1.5, near_zero=0.5, other=1)


def severity_model(path, beats=(True, True), quantity="rain_mm", season=range(20, 41)):
    """Scouted: the last severity plus 5. Otherwise: half of last week's rain."""
    inputs = [
        Input(name="week", label="Week", column="week", role="week", required=True, low=20, high=40),
        Input(
            name="rain_1w_before",
            label="Rain",
            unit="mm",
            column="rain",
            role="weather",
            weeks_before=1,
            quantity=quantity,
            required=True,
            low=0,
            high=150,
        ),
        Input(
            name="blast_1w_before",
            label="Blast",
            column="blast",
            role="scouting",
            weeks_before=1,
            low=0,
            high=90,
        ),
    ]
    graph = GraphBuilder()
    rain, root = (graph.double(graph.pick("numbers", index)) for index in (1, 2))
    outputs = {
        "scouted": graph.op("Add", graph.op("Mul", root, root), 5),
        "unscouted": graph.op("Div", rain, 2),
    }
    heads = [
        Head(
            name=name, title=name, method="made up", inputs=[used.name], beats_baseline=good, margins=MARGINS
        )
        for name, used, good in zip(outputs, inputs[:0:-1], beats, strict=True)
    ]
    layout = RowKeys(year="year", week="week", location="place")
    scope = SeverityScope(layout=layout, season=list(season), ceiling=100, high_from=30)
    example = {"numbers": np.ones((1, 3), np.float32)}
    return _write(path, "severity", inputs, heads, graph.finish(example, outputs), example, scope)


def survey_model(path, beats=True, thresholds=(0, 10), ranges=None):
    """Above 0: calcium / 10. Above 10: half of that. `ranges` adds inputs that make no difference."""
    inputs = [
        Input(name="Ca", label="Ca", column="Ca", low=1, high=9),
        Input(name="cultivar", label="cultivar", column="cultivar", categories=["Kalamon", "Manaki"]),
        *(
            Input(name=key, label=key, column=key, low=low, high=high)
            for key, (low, high) in (ranges or {}).items()
        ),
    ]
    graph = GraphBuilder()
    calcium = graph.pick("numbers", 0)
    calcium = graph.double(graph.op("Where", graph.op("IsNaN", calcium), np.array(5, np.float32), calcium))
    outputs = {"above 0": graph.op("Div", calcium, 10), "above 10": graph.op("Div", calcium, 20)}
    heads = [
        Head(
            name=name,
            title=name,
            method="made up",
            inputs=["Ca", "cultivar"],
            beats_baseline=beats,
            above=above,
        )
        for name, above in zip(outputs, thresholds, strict=True)
    ]
    example = {
        "numbers": np.ones((1, len(inputs) - 1), np.float32),
        "categories": np.array([["manaki"]], object),
    }
    return _write(path, "survey", inputs, heads, graph.finish(example, outputs), example)


def _write(path, task, inputs, heads, network, example, scope=None):
    manifest = TableManifest(
        task=task,
        name=path.stem,
        method="made up",
        target="inc",
        inputs=inputs,
        heads=heads,
        beats_baseline=any(head.beats_baseline for head in heads),
        scope=scope,
    )
    write_model(path, network, manifest, example)
    return str(path)
