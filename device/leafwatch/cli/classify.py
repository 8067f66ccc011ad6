import csv
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.base.errors import InputError
from leafwatch.base.files import as_text

if TYPE_CHECKING:
    from leafwatch.records.verdict import Finding
    from leafwatch.vision.incidence import Incidence
    from leafwatch.vision.scouting.photos import JudgedPhoto

_REPORTS = {
    "new": "Alert: a new spot",
    "growing": "Alert: a spot has grown",
    "first_day": "Question: is this a disease? It was there on the first day",
    "doubt": "Question: is this a disease? It has been in doubt for days",
}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--model", default="symptoms", help="An .onnx file, or symptoms (default), apple, bean, olive or tomato."
)
@click.option("--threads", type=click.IntRange(1, 256), help="Photos judged at once. Default: up to 4.")
@click.option(
    "--tiles",
    default=1,
    type=click.IntRange(1, 12),
    help="For a model that names diseases: scan so many tiles across.",
)
@click.option(
    "--region", "regions", multiple=True, metavar="L,T,W,H", help="Judge this part only; from 0 to 1."
)
@click.option("--lesion-area", is_flag=True, help="Measure the yellow or brown share of each leaf.")
@click.option("--fixed", is_flag=True, help="The photos are one fixed camera's: add the alerts of a node.")
@click.option("--summary", is_flag=True, help="Print the incidence in each folder instead of each photo.")
@click.option(
    "--csv", "csv_path", type=click.Path(dir_okay=False, path_type=Path), help="Also write it as CSV."
)
@click.option(
    "--annotate", type=click.Path(file_okay=False, path_type=Path), help="Draw what it saw, in here."
)
@click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write the round as one HTML page."
)
@json_option
def classify(
    paths: tuple[Path, ...],
    model: str,
    threads: int | None,
    tiles: int,
    regions: tuple[str, ...],
    lesion_area: bool,
    fixed: bool,
    summary: bool,
    csv_path: Path | None,
    annotate: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Judge photos of leaves. Folders are searched at any depth."""
    from leafwatch.vision.scouting.classify import classify_photos, describe_skipped

    _check_output("--csv", csv_path, ".csv")
    _check_output("--report", report, ".html")
    advised: set[str] = set()

    def show(photo: "JudgedPhoto") -> None:
        if not summary:
            _print_photo(as_json, lesion_area, advised, photo)
        _print_reports(as_json, photo)

    scouting = classify_photos(
        paths,
        model,
        tiles=tiles,
        regions=[region.split(",") for region in regions],
        lesion_area=lesion_area,
        fixed=fixed,
        threads=threads,
        annotate=annotate,
        on_photo=show,
    )
    if summary:
        for folder, photos in scouting.by_folder().items():
            _print_folder(as_json, folder, scouting.incidence(photos))
    if scouting.skipped:
        click.echo(click.format_filename(describe_skipped(scouting.skipped)), err=True)
    if csv_path:
        _write_csv(csv_path, scouting.folder_rows() if summary else scouting.photo_rows())
    if report:
        from leafwatch.vision.scouting.report import write_report

        write_report(scouting, report)


def _check_output(option: str, path: Path | None, suffix: str) -> None:
    if path and (path.suffix.lower() != suffix or not path.parent.is_dir()):
        raise InputError(f"{option} {path}: give a name that ends in {suffix}, in a folder that exists")


def _print_photo(as_json: bool, lesion_area: bool, advised: set[str], photo: "JudgedPhoto") -> None:
    """Each piece of advice is given once."""
    if as_json:
        print_json({"file": str(photo.path), **photo.verdict.model_dump(), **photo.tags()})
        return
    leaves = photo.verdict.leaves
    click.echo(f"{click.format_filename(photo.path)}: {_describe(photo.verdict, lesion_area and not leaves)}")
    for number, leaf in enumerate(leaves, 1):
        where = f" at {','.join(map(str, leaf.box or ()))}" if photo.verdict.aim else ""
        click.echo(f"  {number}{where}: {_describe(leaf, lesion_area)}")
    if photo.verdict.advice and photo.verdict.advice not in advised:
        advised.add(photo.verdict.advice)
        click.echo(f"  {photo.verdict.advice}")


def _print_reports(as_json: bool, photo: "JudgedPhoto") -> None:
    """Spots that are told together make one alert, which has the worst one's box."""
    alerts = [report for report in photo.reports if report.is_alert]
    for report in [*alerts[:1], *(each for each in photo.reports if not each.is_alert)]:
        time = photo.tags()["taken"]
        if as_json:
            kind = "alert" if report.is_alert else "question"
            print_json({"type": kind, "time": time, "file": str(photo.path), **report._asdict()})
        else:
            click.echo(f"{time} {_REPORTS[report.kind]}, at {','.join(map(str, report.box))}")


def _describe(finding: "Finding", lesion_area: bool) -> str:
    answer = f"{finding.label} ({finding.confidence or 0:.2f})"
    lesions = "" if finding.lesion_pct is None else f", lesions {finding.lesion_pct:.1f} %"
    if finding.status == "ok":
        return answer + (lesions or ", lesions cannot be measured" * lesion_area)
    leaning = f", perhaps {answer}" if finding.status == "uncertain" else ""
    return f"{finding.status}{leaning}{lesions}: {finding.reason}"


def _print_folder(as_json: bool, folder: Path, incidence: "Incidence") -> None:
    if as_json:
        print_json({"folder": str(folder), **asdict(incidence)})
        return
    counts = [f"{count} {label}" for label, count in incidence.classes.items() if count]
    share = (
        f"{incidence.incidence_pct} % diseased (95 % interval {incidence.low_pct} to {incidence.high_pct})"
        if incidence.incidence_pct is not None
        else f"{incidence.least_pct} to {incidence.most_pct} % of these may be diseased, "
        "depending on those that were not judged"
    )
    tally = ", ".join([*counts, f"{incidence.not_judged} not judged"])
    click.echo(f"{click.format_filename(folder)}: {share}; {tally}")


def _write_csv(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
            csv.writer(file).writerow(as_text(cell) if isinstance(cell, str) else cell for cell in cells)
