import re
from pathlib import Path
from typing import Any

import click

from leafwatch_train.commands._options import credit_option, out_option, require_extra, seed_option
from leafwatch_train.leaf.methods import DEFAULT_METHOD, METHODS, OPTIMIZERS, SIZES, STARTS, TEACHERS, Recipe

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_METHOD = click.Choice(list(METHODS), case_sensitive=False)


def _size(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)(?:x(\d+))?", text.lower())
    if not match:
        raise click.BadParameter(SIZES)
    return int(match[1]), int(match[2] or match[1])


def _bars(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    parts = (text.rpartition("=") for text in texts)
    return {label: click.FLOAT(value, param, ctx) for label, _, value in parts}


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@out_option
@click.option("--healthy", help="The class that raises no alert, unless it is called healthy.")
@click.option("--labels", type=click.Path(dir_okay=False, path_type=Path), help="A table of file and label.")
@click.option("--other", multiple=True, type=_FOLDER, help="Photos that the model must refuse.")
@click.option("--method", default=DEFAULT_METHOD, show_default=True, type=_METHOD)
@click.option(
    "--compare", multiple=True, type=_METHOD, metavar="METHOD", help="Also score this one in the report."
)
@click.option("--folds", type=int, help="Also cross-validate each method.")
@click.option("--epochs", type=int, help="Default: what the number of photos calls for.")
@click.option("--size", callback=_size, help="The picture that the model sees. Default: by the photos.")
@click.option(
    "--field", is_flag=True, help="Paste the leaves into foliage, so that it also answers on the plant."
)
@click.option("--frames", is_flag=True, help="Teach symptoms these labels; it goes on reading whole frames.")
@click.option(
    "--second-look/--one-look", default=True, help="Let the node's large network settle doubtful photos."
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
    callback=_bars,
    metavar="[CLASS=]VALUE",
    help="Never answer ok below this.",
)
@click.option(
    "--optimizer", default="adam", type=click.Choice(OPTIMIZERS, False), help="For the large networks."
)
@click.option("--dropout", default=Recipe.dropout, show_default=True, type=float)
@click.option("--fine-tune/--frozen", help="Train a large network's backbone too; this wants a GPU.")
@click.option("--pretrained/--no-pretrained", default=True, help="Start from learned weights.")
@seed_option
@credit_option
def leaf(folder: Path, out: Path, **options: Any) -> None:
    """Train a leaf model on FOLDER or a ZIP of it: a folder per class, or train/ and test/ of those."""
    for name in (options["method"], *options["compare"]):
        require_extra("train" if options["frames"] else METHODS[name].extra)
    from leafwatch_train.api import train_leaf
    from leafwatch_train.leaf.report import percent

    figures = train_leaf(folder, out, **options).figures
    for warning in figures["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    scores = figures["scores"]
    click.echo(f"On {scores['photos']} {figures['scored_on']} photos, with 95 % intervals:")
    for title, key in (("right", "accuracy"), ("answered ok", "ok"), ("false healthy", "false_healthy")):
        click.echo(f"  {title:14}{percent(scores, key)}")
    click.echo(f"Wrote {out} ({out.stat().st_size / 1e6:.2f} MB) and its report, {out.with_suffix('.html')}")
