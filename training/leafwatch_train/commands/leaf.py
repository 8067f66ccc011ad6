import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import click

from leafwatch.base.errors import InputError, suggest
from leafwatch_train.commands._options import credit_option, out_option, require_extra, seed_option
from leafwatch_train.leaf.methods import DEFAULT_METHOD, METHODS, OPTIMIZERS, STARTS, TEACHERS, Recipe

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_METHOD = click.Choice(list(METHODS), case_sensitive=False)


def _size(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)(?:x(\d+))?", text.lower())
    width, height = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 32 <= height <= width <= 1024:
        raise click.BadParameter("give a side such as 256, or for long leaves 256x96; from 32 to 1024")
    return width, height


def _floors(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> tuple[tuple[str, float], ...]:
    parts = (text.rpartition("=") for text in texts)
    return tuple((label, click.FloatRange(0, 0.9999)(value, param, ctx)) for label, _, value in parts)


def _unpacked(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    if path.is_dir():
        return path
    folder = Path(ctx.with_resource(tempfile.TemporaryDirectory()), path.stem)
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
                archive.extract(member, folder)
    except OSError as error:
        raise click.BadParameter(f"{path} was not unpacked into {folder.parent}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise click.BadParameter(f"{path} is no folder, and no whole ZIP file without a password") from None
    return folder


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path), callback=_unpacked)
@out_option
@click.option("--healthy", help="The class that raises no alert, unless it is called healthy.")
@click.option("--labels", type=click.Path(dir_okay=False, path_type=Path), help="A table of file and label.")
@click.option(
    "--other", "other_folders", multiple=True, type=_FOLDER, help="Photos that the model must refuse."
)
@click.option("--method", default=DEFAULT_METHOD, show_default=True, type=_METHOD)
@click.option(
    "--compare", multiple=True, type=_METHOD, metavar="METHOD", help="Also score this one in the report."
)
@click.option("--folds", type=click.IntRange(2, 20), help="Also cross-validate each method.")
@click.option("--epochs", type=click.IntRange(1, 10000), help="Default: what the number of photos calls for.")
@click.option("--size", callback=_size, help="The picture that the model sees. Default: by the photos.")
@click.option(
    "--field", is_flag=True, help="Paste the leaves into foliage, so that it also answers on the plant."
)
@click.option(
    "--glance", is_flag=True, help="Let the node settle clear cases at half size, which is quicker."
)
@click.option(
    "--start",
    default=Recipe.start,
    show_default=True,
    type=click.Choice(STARTS, case_sensitive=False),
    help="What the default network has learned beforehand.",
)
@click.option(
    "--teacher", type=click.Choice(TEACHERS), metavar="METHOD", help="Distil from this; it wants a GPU."
)
@click.option(
    "--quantization-aware/--quantize-after", default=True, help="End the training with int8 weights."
)
@click.option(
    "--min-confidence",
    multiple=True,
    callback=_floors,
    metavar="[CLASS=]VALUE",
    help="Never answer ok below this.",
)
@click.option(
    "--optimizer", default="adam", type=click.Choice(OPTIMIZERS, False), help="For the large networks."
)
@click.option("--dropout", default=Recipe.dropout, show_default=True, type=click.FloatRange(0, 0.9))
@click.option("--fine-tune/--frozen", help="Train a large network's backbone too; this wants a GPU.")
@click.option("--pretrained/--no-pretrained", default=True, help="Start from learned weights.")
@seed_option
@credit_option
def leaf(
    folder: Path,
    out: Path,
    healthy: str | None,
    labels: Path | None,
    other_folders: tuple[Path, ...],
    compare: tuple[str, ...],
    folds: int | None,
    credit: str,
    **choices: Any,
) -> None:
    """Train a leaf model on FOLDER or a ZIP of it: a folder per class, or train/ and test/ of those."""
    recipe = Recipe(**choices)
    methods = [METHODS[name] for name in (recipe.method, *compare)]
    for method in methods:
        require_extra(method.extra)
    small_only = {"--other": other_folders, "--field": recipe.field, "--teacher": recipe.teacher}
    small_only |= {"--glance": recipe.glance, "--start": recipe.start != Recipe.start}
    for option, value in small_only.items():
        if value and all(method.module != "student" for method in methods):
            raise InputError(f"{option} has no effect on --method {recipe.method}; leave one of them out")

    from leafwatch_train.leaf.job import Job, run_job
    from leafwatch_train.leaf.photos import read_photo_set
    from leafwatch_train.leaf.report import percent

    photo_set = read_photo_set(folder, healthy, labels)
    for label, _ in recipe.min_confidence:
        if label and label not in photo_set.classes:
            raise InputError(
                f'--min-confidence: there is no class "{label}"; {suggest(label, photo_set.classes)}'
            )
    figures, warnings = run_job(Job(folder, photo_set, out, recipe, other_folders, compare, folds, credit))
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    scores = figures["scores"]
    click.echo(f"On {scores['photos']} {figures['scored_on']} photos, with 95 % intervals:")
    for title, key in (("right", "accuracy"), ("answered ok", "ok"), ("false healthy", "false_healthy")):
        click.echo(f"  {title:14}{percent(scores, key)}")
    click.echo(f"Wrote {out} ({out.stat().st_size / 1e6:.2f} MB) and its report, {out.with_suffix('.html')}")
