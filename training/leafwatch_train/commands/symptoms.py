from pathlib import Path

import click

from leafwatch_train.commands._options import require_extra


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder.")
@click.option("--pictures", default=12_000, show_default=True, type=click.IntRange(64), help="To learn from.")
@click.option("--without", multiple=True, metavar="NAME", help="Leave this crop or camera out.")
@click.option("--small", is_flag=True, help="Train all of the small network, and not just its head.")
def symptoms(data: Path, out: Path, pictures: int, without: tuple[str, ...], small: bool) -> None:
    """Rebuild the default camera model from the open sets in DATA/leaves and DATA/cameras."""
    require_extra("deep")
    from leafwatch_train.symptoms.build import build

    build(data, out, pictures, without, small)
    click.echo(f"Wrote symptoms.onnx and its large network in {out}")
