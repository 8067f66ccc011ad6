"""Times file-to-verdict on one thread, beside stock pipelines, in one run.

    python tools/bench_leaf.py DATA/leaves/olive/test

A stock pipeline is the usual recipe: OpenCV decodes the photo, the whole frame is resized to 224 and
normalised, and ONNX Runtime runs the fp32 network. Its weights are random, which costs the same.
The pipelines take turns on short runs of photos, and CPU time is measured, so other load counts for little.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from leafwatch.base.photo_paths import find_photos
from leafwatch.inference.runtime import Graph
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.batch import judge_file
from leafwatch.vision.classifier import LeafClassifier
from leafwatch_train.export import runnable
from leafwatch_train.leaf.quantize import trace

Pipeline = Callable[[Path], object]
STOCK = {
    "MobileNetV2": "mobilenetv2_100",
    "MobileNetV4-conv-small": "mobilenetv4_conv_small",
    "MobileNetV3-small": "mobilenetv3_small_100",
}
MEAN, SPREAD = (255 * np.array(each, np.float32) for each in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))


class Stock(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        for module in network.modules():  # identical tensors would be merged on export, and block its fusions
            if isinstance(module, nn.BatchNorm2d):
                nn.init.normal_(module.bias, std=0.1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        answer = self.network(pictures)
        logits = answer[0] if isinstance(answer, tuple) else answer
        return logits, logits.argmax(dim=1)


def stock_pipeline(network: nn.Module) -> Pipeline:
    return partial(_run_stock, runnable(trace(Stock(network), torch.zeros(1, 3, 224, 224), "input")))


def _run_stock(graph: Graph, path: Path) -> object:
    return graph.run({"input": stock_input(cv2.imread(str(path)))})


def stock_input(picture: NDArray[Any]) -> NDArray[Any]:
    frame = cv2.cvtColor(cv2.resize(picture, (224, 224)), cv2.COLOR_BGR2RGB)
    # OpenCV's arithmetic, since NumPy is slow to broadcast over three channels and would flatter us.
    scaling = np.column_stack([np.diag(1 / SPREAD), -MEAN / SPREAD])
    planes = cv2.split(cv2.transform(frame.astype(np.float32), scaling))
    return np.stack(planes)[None]


def timed(
    pipelines: dict[str, Pipeline], photos: list[Path], rounds: int, turn: int = 20
) -> dict[str, list[float]]:
    times = defaultdict(list)
    for start in list(range(0, len(photos), turn)) * rounds:
        for name, pipeline in pipelines.items():
            for photo in photos[start : start + turn]:
                before = time.process_time()
                pipeline(photo)
                times[name].append(1000 * (time.process_time() - before))
    return times


def show(title: str, times: dict[str, list[float]]) -> None:
    click.echo(f"\n| {title} | Median ms | Times Leafwatch's | Mean ms | Times Leafwatch's |\n{'|---' * 5}|")
    for name, each in times.items():
        cells = [
            f"{middle(each):.2f} | {middle(each) / middle(times['Leafwatch']):.2f}"
            for middle in (statistics.median, statistics.fmean)
        ]
        click.echo(f"| {name} | {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="olive")
@click.option("--rounds", default=3)
@click.option("--heavy", is_flag=True, help="Also time ViT-B/16 and VGG-16, on a few photos.")
def main(folder: Path, model: str, rounds: int, heavy: bool) -> None:
    torch.set_num_threads(1)
    photos = find_photos(folder)
    ours: dict[str, Pipeline] = {"Leafwatch": partial(judge_file, LeafClassifier(model), scan=ScanSettings())}
    stock = {name: stock_pipeline(timm.create_model(each, num_classes=3)) for name, each in STOCK.items()}
    if find_spec("ultralytics"):
        from ultralytics.nn.tasks import ClassificationModel

        stock["YOLO11n-cls"] = stock_pipeline(ClassificationModel("yolo11n-cls.yaml", nc=3, verbose=False))
    decoding = {"Half-size decode alone": lambda path: cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2)}
    show(f"{len(photos)} photos", timed(ours | stock | decoding, photos, rounds))

    with tempfile.TemporaryDirectory() as scratch:
        rng = np.random.default_rng(0)
        enlarged = []
        for number, photo in enumerate(photos[:: 1 + len(photos) // 10]):
            frame = cv2.resize(cv2.imread(str(photo)), (4000, 3000), interpolation=cv2.INTER_CUBIC)
            enlarged.append(Path(scratch, f"{number}.jpg"))
            cv2.imwrite(
                str(enlarged[-1]),
                cv2.add(frame, rng.integers(0, 5, frame.shape, np.uint8)),
                [cv2.IMWRITE_JPEG_QUALITY, 90],
            )
        fastest = {"MobileNetV3-small": stock["MobileNetV3-small"]}
        show("Enlarged to 12 megapixels, with grain", timed(ours | fastest, enlarged, rounds))

    if heavy:
        pair = [
            stock_pipeline(timm.create_model(each, num_classes=3))
            for each in ("vit_base_patch16_224", "vgg16")
        ]
        both = {"ViT-B/16 + VGG-16": lambda path: [pipeline(path) for pipeline in pair]}
        show("10 photos", timed(ours | both, photos[:10], 1))


if __name__ == "__main__":
    main()
