"""The report beside a model: one self-contained page for people, and its figures as JSON."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

# Class and column names are users' text: a "$" in one starts no formula.
matplotlib.rcParams["text.parse_math"] = False

_templates = Environment(loader=PackageLoader("leafwatch_train", "."), autoescape=True)


@dataclass
class Report:
    """Blocks appear in the order that they are added; `warnings` come first of all."""

    title: str
    warnings: list[str] = field(default_factory=list)
    _blocks: list[dict[str, object]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self._blocks.append({"heading": text})

    def text(self, text: str) -> None:
        self._blocks.append({"text": text})

    def table(self, rows: Sequence[Mapping[str, object]]) -> None:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[_cell(row.get(column)) for column in columns] for row in rows]
        self._blocks.append({"columns": columns, "cells": cells})

    def plot(self, figure: Figure, caption: str) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110, bbox_inches="tight")
        self._blocks.append({"png": base64.b64encode(png.getvalue()).decode(), "caption": caption})

    def write(self, model_path: Path, figures: Mapping[str, object]) -> None:
        page = _templates.get_template("report.html").render(report=self, blocks=self._blocks)
        model_path.with_suffix(".html").write_text(page, encoding="utf-8")
        figures_json = json.dumps({"warnings": self.warnings, **figures}, indent=2, allow_nan=False)
        model_path.with_suffix(".json").write_text(figures_json + "\n", encoding="utf-8")


def _cell(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
