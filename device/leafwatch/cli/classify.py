import csv
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.base.errors import InputError
from leafwatch.base.spreadsheet import as_text

if TYPE_CHECKING:
    from leafwatch.inference.leaf.manifest import LeafManifest
    from leafwatch.records.scan import ScanSettings
    from leafwatch.records.verdict import Finding, Verdict

Row = dict[str, Any]
_PHOTO_COLUMNS = ("status", "label", "confidence", "lesion_pct", "reason")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", required=True, help="An .onnx file, or a shipped model: olive, apple or tomato.")
@click.option("--threads", type=click.IntRange(1, 256), help="Photos judged at once. Default: up to 4.")
@click.option("--tiles", default=1, type=click.IntRange(1, 12), help="Scan a canopy in so many tiles across.")
@click.option(
    "--region", "regions", multiple=True, metavar="L,T,W,H", help="Judge this part only; from 0 to 1."
)
@click.option("--lesion-area", is_flag=True, help="Measure the yellow or brown share of each leaf.")
@click.option("--summary", is_flag=True, help="Print the incidence in each folder instead of each photo.")
@click.option(
    "--csv", "csv_path", type=click.Path(dir_okay=False, path_type=Path), help="Also write it as CSV."
)
@click.option(
    "--annotate", type=click.Path(file_okay=False, path_type=Path), help="Draw what it saw, in here."
)
@json_option
def classify(
    paths: tuple[Path, ...],
    model: str,
    threads: int | None,
    tiles: int,
    regions: tuple[str, ...],
    lesion_area: bool,
    summary: bool,
    csv_path: Path | None,
    annotate: Path | None,
    as_json: bool,
) -> None:
    """Judge photos of leaves. Folders are searched at any depth."""
    from leafwatch.inference.leaf.batch import judge_files
    from leafwatch.inference.leaf.classifier import LeafClassifier

    scan = _scan(regions, tiles, lesion_area)
    photos = _photos(paths, annotate)
    if csv_path and (csv_path.suffix.lower() != ".csv" or not csv_path.parent.is_dir()):
        raise InputError(f"--csv {csv_path}: give a name that ends in .csv, in a folder that exists")
    classifier = LeafClassifier(model)
    drawings = _drawings(photos, annotate) if annotate else {}
    verdicts = judge_files(classifier, photos, scan, threads or min(4, os.cpu_count() or 1), drawings)
    judged = zip(photos, verdicts, strict=True)
    rows = _summarise(judged, classifier.manifest, scan, as_json) if summary else _list(judged, as_json)
    if csv_path:
        _write_csv(csv_path, rows)


def _scan(regions: tuple[str, ...], tiles: int, lesion_area: bool) -> "ScanSettings":
    from leafwatch.records.scan import ScanSettings

    try:
        boxes = [region.split(",") for region in regions]
        return ScanSettings.model_validate({"regions": boxes, "tiles": tiles, "lesion_area": lesion_area})
    except ValueError:
        raise InputError(
            "--region takes left,top,width,height in fractions of the photo, up to 32 times; "
            "the right half is 0.5,0,0.5,1"
        ) from None


def _photos(paths: Iterable[Path], annotate: Path | None) -> list[Path]:
    from leafwatch.base.photo_paths import find_photos

    photos = []
    for path in paths:
        if annotate and (path if path.is_dir() else path.parent).resolve().is_relative_to(annotate.resolve()):
            raise InputError(
                f"--annotate {annotate}: the photos are in there; give the drawings a folder of their own"
            )
        photos += find_photos(path) if path.is_dir() else [path]
    if annotate:  # an earlier run's drawings are not photos
        photos = [photo for photo in photos if not photo.resolve().is_relative_to(annotate.resolve())]
    if not photos:
        raise InputError(f"{', '.join(map(str, paths))}: no JPEG, PNG, WebP, BMP or TIFF photos are in there")
    return list(dict.fromkeys(photos))


def _drawings(photos: list[Path], folder: Path) -> dict[Path, Path]:
    """The photos' own tree, so that two of one name stay apart."""
    whole = {photo: Path(os.path.normpath(photo.absolute())) for photo in photos}
    root = os.path.commonpath([path.parent for path in whole.values()])
    return {photo: folder / f"{path.relative_to(root)}.seen.jpg" for photo, path in whole.items()}


def _list(judged: Iterable[tuple[Path, "Verdict"]], as_json: bool) -> list[Row]:
    rows = []
    for path, verdict in judged:
        if as_json:
            print_json({"file": str(path), **verdict.model_dump()})
        else:
            click.echo(f"{click.format_filename(path)}: {_describe(verdict)}")
            for number, leaf in enumerate(verdict.leaves, 1):
                click.echo(f"  {number}: {_describe(leaf)}")
        rows.append({"file": str(path), **{column: getattr(verdict, column) for column in _PHOTO_COLUMNS}})
    return rows


def _describe(finding: "Finding") -> str:
    answer = f"{finding.label} ({finding.confidence or 0:.2f})"
    lesions = "" if finding.lesion_pct is None else f", lesions {finding.lesion_pct:.1f} %"
    if finding.status == "ok":
        return answer + lesions
    leaning = f", perhaps {answer}" if finding.status == "uncertain" else ""
    return f"{finding.status}{leaning}{lesions}: {finding.reason}"


def _summarise(
    judged: Iterable[tuple[Path, "Verdict"]], manifest: "LeafManifest", scan: "ScanSettings", as_json: bool
) -> list[Row]:
    from leafwatch.inference.leaf.incidence import incidence

    folders: dict[Path, list[Finding]] = defaultdict(list)
    for path, verdict in judged:
        # Tiles overlap and are not leaves, so a scanned photo counts once.
        folders[path.parent] += verdict.leaves if verdict.leaves and scan.tiles == 1 else [verdict]
    rows = []
    for folder, leaves in folders.items():
        row: Row = {"folder": str(folder), **incidence(manifest, leaves)}
        if as_json:
            print_json(row)
        else:
            click.echo(f"{click.format_filename(folder)}: {_describe_folder(row)}")
        counts = row.pop("classes")
        rows.append(row | {f"{label} leaves": count for label, count in counts.items()})
    return rows


def _describe_folder(row: Row) -> str:
    if row["incidence_pct"] is None:
        return f"none of its {row['leaves']} leaves could be judged"
    counts = ", ".join(f"{count} {label}" for label, count in row["classes"].items() if count)
    return (
        f"{row['incidence_pct']} % diseased (95 % interval {row['low_pct']} to {row['high_pct']}); "
        f"{counts}, {row['not_judged']} not judged"
    )


def _write_csv(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
            csv.writer(file).writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
