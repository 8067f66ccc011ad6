"""Gathers a report's parts, and writes them."""

import base64
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from leafwatch_train.report.cells import Rows, as_csv, columns_of, shown
from leafwatch_train.report.provenance import provenance
from leafwatch_train.report.references import REFERENCES

# Class and column names are users' text: a "$" in one starts no formula.
matplotlib.rcParams["text.parse_math"] = False
# Labels stay text that can be edited, and the same figure is the same file.
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "leafwatch"}
_OWN_FILE = re.compile(r"table-\d+-.*\.csv|figure-\d+-.*\.svg|methods\.txt")

_templates = Environment(loader=PackageLoader("leafwatch_train", "report"), autoescape=True)


@dataclass(frozen=True)
class Training:
    """What a trainer wrote. `folder` holds the report's CSV and SVG files; `figures` is its JSON."""

    model: Path
    report: Path
    folder: Path
    answer: list[str]
    warnings: list[str]
    figures: dict[str, Any] = field(repr=False)

    @classmethod
    def beside(cls, model: Path) -> "Training":
        figures = json.loads(model.with_suffix(".json").read_text(encoding="utf-8"))
        return cls(
            model, model.with_suffix(".html"), _folder(model), figures["answer"], figures["warnings"], figures
        )


def _folder(model: Path) -> Path:
    return model.with_name(f"{model.stem}-report")


@dataclass
class Report:
    """The page has `answer` and `warnings`, then the blocks as they were added, then the methods."""

    title: str
    warnings: list[str] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    _blocks: list[dict[str, object]] = field(default_factory=list)
    _files: dict[str, bytes] = field(default_factory=dict)
    _methods: list[str] = field(default_factory=list)
    _references: set[str] = field(default_factory=set)
    _section: str = ""

    def heading(self, text: str) -> None:
        self._section = text
        self._blocks.append({"heading": text})

    def text(self, text: str) -> None:
        self._blocks.append({"text": text})

    def table(self, rows: Rows, caption: str = "") -> None:
        if rows:
            columns = columns_of(rows)
            cells = [[shown(row.get(column)) for column in columns] for row in rows]
            named = self._add_file("table", caption, "csv", as_csv(rows).encode("utf-8-sig"))
            self._blocks.append({"columns": columns, "cells": cells, **named})

    def plot(self, figure: Figure, caption: str) -> None:
        svg = io.BytesIO()
        with matplotlib.rc_context(_SVG):
            figure.savefig(svg, format="svg", dpi=110, bbox_inches="tight", metadata={"Date": None})
        named = self._add_file("figure", caption, "svg", svg.getvalue())
        self._blocks.append({"svg": base64.b64encode(svg.getvalue()).decode(), **named})

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """What is added inside shows only when the reader opens it."""
        self._blocks.append({"fold": summary})
        yield
        self._blocks.append({"end_of_fold": True})

    def methods(self, paragraph: str, references: Sequence[str] = ()) -> None:
        """`references` are for works that `REFERENCES` lacks."""
        self._methods.append(paragraph)
        self._references |= {work for key, work in REFERENCES.items() if key in paragraph} | set(references)

    def write(self, model_path: Path, figures: Mapping[str, object]) -> Training:
        origin, references = provenance(model_path), sorted(self._references)
        libraries = ", ".join(f"{name} {version}" for name, version in origin["libraries"].items())
        seed = "" if origin["seed"] is None else f", with random seed {origin['seed']}"
        methods = [
            *self._methods,
            f"The analysis was run in Leafwatch {origin['version']} ({libraries}){seed}.",
        ]
        folder = _folder(model_path)
        folder.mkdir(exist_ok=True)
        for earlier in filter(lambda path: _OWN_FILE.fullmatch(path.name), folder.iterdir()):
            earlier.unlink()
        for name, content in self._files.items():
            (folder / name).write_bytes(content)
        paragraphs = [*methods, *(["References", *references] if references else [])]
        (folder / "methods.txt").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")

        page = _templates.get_template("page.html").render(
            report=self,
            blocks=self._blocks,
            methods=methods,
            references=references,
            origin=origin,
            folder=folder.name,
        )
        model_path.with_suffix(".html").write_text(page, encoding="utf-8")
        everything = {"answer": self.answer, "warnings": self.warnings, **figures, "provenance": origin}
        as_json = json.dumps(everything, indent=2, allow_nan=False)
        model_path.with_suffix(".json").write_text(as_json + "\n", encoding="utf-8")
        return Training.beside(model_path)

    def _add_file(self, kind: str, caption: str, suffix: str, content: bytes) -> dict[str, object]:
        number = 1 + sum(name.startswith(kind) for name in self._files)
        words = re.findall(r"[a-z0-9]+", (caption or self._section or self.title).lower())[:6]
        name = f"{kind}-{number:02}-{'-'.join(words)[:60]}.{suffix}"
        self._files[name] = content
        return {"label": f"{kind.capitalize()} {number}.", "caption": caption, "file": name}
