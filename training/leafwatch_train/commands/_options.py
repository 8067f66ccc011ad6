"""Options that every job takes."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwatch.base.errors import LeafwatchError

if TYPE_CHECKING:
    from leafwatch_train.report import Training


def _check_out(ctx: click.Context, param: click.Parameter, out: Path) -> Path:
    """A wrong path is better found before the training than after it."""
    if out.suffix.lower() != ".onnx":
        raise click.BadParameter("the name must end in .onnx")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


out_option = click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_check_out,
    help="The model file to write. Its report (.html, .json and a folder for a paper) goes beside it.",
)
seed_option = click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31 - 1))
credit_option = click.option("--credit", default="", help="Whose data this is; kept in the model file.")


def say_what_was_written(training: "Training") -> None:
    for sentence in training.answer:
        click.echo(sentence)
    click.echo(
        f"Wrote {training.model}, its report {training.report}, and the tables and figures in "
        f"{training.folder}"
    )


def require_extra(extra: str) -> None:
    if find_spec({"train": "skl2onnx", "deep": "timm"}[extra]) is None:
        raise LeafwatchError(f"This job needs more libraries: in the checkout, run pip install '.[{extra}]'")
