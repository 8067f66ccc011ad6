import platform
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.base.errors import InputError

_MOST_PHOTOS = 50


@click.command()
@click.option("--model", "models", multiple=True, help="A leaf model. Default: the shipped ones.")
@click.option(
    "--photos", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Default: drawn leaves."
)
@click.option(
    "--tiles", default=1, type=click.IntRange(1, 12), help="Time a canopy scan of so many tiles across."
)
@click.option("--threads", default=1, show_default=True, type=click.IntRange(1, 256), help="For the network.")
@click.option(
    "--provider", "providers", multiple=True, help="Such as CUDAExecutionProvider. Default: the CPU."
)
@click.option(
    "--seconds", default=2.0, show_default=True, type=click.FloatRange(0, 600), help="For each model."
)
@json_option
def bench(
    models: tuple[str, ...],
    photos: Path | None,
    tiles: int,
    threads: int,
    providers: tuple[str, ...],
    seconds: float,
    as_json: bool,
) -> None:
    """Time this computer, from a photo's bytes to its verdict."""
    from leafwatch.inference.runtime import CPU
    from leafwatch.records.scan import ScanSettings
    from leafwatch.vision.classifier import LeafClassifier

    contents = _photos(photos)
    for model in models or ("symptoms", "olive", "apple", "tomato", "bean"):
        start = time.perf_counter()
        classifier = LeafClassifier(model, threads, providers or CPU)
        load_ms = 1000 * (time.perf_counter() - start)
        times_ms = _times_ms(partial(classifier.judge, scan=ScanSettings(tiles=tiles)), contents, seconds)
        median_ms, slow_ms = statistics.median(times_ms), sorted(times_ms)[len(times_ms) * 95 // 100]
        source = "own" if photos else "drawn"
        if as_json:
            figures = {"load_ms": load_ms, "median_ms": median_ms, "p95_ms": slow_ms}
            facts = {"model": model, "machine": platform.machine(), "provider": classifier.provider}
            counts = {"photos": source, "runs": len(times_ms)}
            print_json(facts | counts | {name: round(value, 3) for name, value in figures.items()})
        else:
            click.echo(
                f"{model}: {median_ms:.2f} ms a photo (95 % within {slow_ms:.2f}), {load_ms:.0f} ms to load; "
                f"{len(times_ms)} runs on {source} photos, {platform.machine()}, {classifier.provider}"
            )


def _photos(folder: Path | None) -> list[bytes]:
    from leafwatch.base.photo_paths import find_photos
    from leafwatch.sim.leaves import DRAWN_LABELS, draw_leaf
    from leafwatch.vision.decode import read_photo

    if folder is None:
        return [draw_leaf(label, seed) for label in DRAWN_LABELS for seed in range(2)]
    paths = find_photos(folder)
    if not paths:
        raise InputError(f"{folder}: no photos are in there; leave --photos out to use drawn leaves")
    return [read_photo(path) for path in paths[:: 1 + (len(paths) - 1) // _MOST_PHOTOS]]


def _times_ms(judge: Callable[[bytes], object], photos: list[bytes], seconds: float) -> list[float]:
    judge(photos[0])
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < len(photos) or time.perf_counter() < end:
        start = time.perf_counter()
        judge(photos[len(times) % len(photos)])
        times.append(1000 * (time.perf_counter() - start))
    return times
