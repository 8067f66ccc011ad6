"""Times a whole 4608x2592 frame from file to verdict on one thread, beside stock pipelines, in one run.

    python tools/bench_frames.py DATA/leaves/apple-field/train

The frames are synthetic: twelve of the folder's photos each, enlarged, with grain. A stock pipeline decodes
with OpenCV, cuts 40 tiles, and runs fp32 MobileNetV3-small on each; its weights are random, which costs the
same. OpenVINO and NCNN run it too where they are installed (pip install openvino ncnn pnnx).
The photos themselves are then timed beside the large network alone.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import cv2
import onnx
import timm
import torch
from bench_leaf import Pipeline, Stock, show, stock_input, timed
from numpy.typing import NDArray

from leafwatch.base.photo_paths import find_photos
from leafwatch.records.scan import ScanSettings
from leafwatch.vision.batch import judge_file
from leafwatch.vision.classifier import LeafClassifier
from leafwatch_train.export import runnable
from leafwatch_train.leaf.quantize import trace
from leafwatch_train.symptoms.frames import frames
from leafwatch_train.symptoms.networks import Large

COLUMNS, ROWS = 8, 5
Network = Callable[[NDArray[Any]], object]


def on_tiles(network: Network, decoding: int, path: Path) -> object:
    frame = cv2.imread(str(path), decoding)
    height, width = frame.shape[0] // ROWS, frame.shape[1] // COLUMNS
    corners = [(row * height, column * width) for row in range(ROWS) for column in range(COLUMNS)]
    return [network(stock_input(frame[top : top + height, left : left + width])) for top, left in corners]


def with_openvino(model: Path) -> Network:
    import openvino

    options = {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY"}
    return openvino.Core().compile_model(model, "CPU", options).create_infer_request().infer  # type: ignore[no-any-return]


def with_ncnn(model: Path) -> Network:
    import ncnn

    subprocess.run(["pnnx", model.name, "fp16=0"], cwd=model.parent, check=True, capture_output=True)
    network = ncnn.Net()
    network.opt.num_threads = 1
    if network.load_param(str(model.with_suffix(".ncnn.param"))) or network.load_model(
        str(model.with_suffix(".ncnn.bin"))
    ):
        raise click.ClickException("NCNN could not load the converted network")

    def run(picture: NDArray[Any]) -> object:
        with network.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(picture[0]))
            failed, logits = extractor.extract("out0")
        assert not failed
        return logits

    return run


class _Logits(Stock):
    def forward(self, pictures: torch.Tensor) -> Any:
        return super().forward(pictures)[0]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rounds", default=3)
def main(folder: Path, rounds: int) -> None:
    torch.set_num_threads(1)
    stock = _Logits(timm.create_model("mobilenetv3_small_100", num_classes=3))
    traced = trace(stock, torch.zeros(1, 3, 224, 224), "input", outputs=["logits"])
    graph = runnable(traced)
    networks: dict[str, Network] = {"ONNX Runtime": lambda picture: graph.run({"input": picture})}
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(traced, model := Path(scratch, "stock.onnx"))
        for name, load in (("OpenVINO", with_openvino), ("NCNN", with_ncnn)):
            if find_spec(name.lower()):
                networks[name] = load(model)
        pipelines: dict[str, Pipeline] = {
            "Leafwatch": partial(judge_file, LeafClassifier("symptoms"), scan=ScanSettings())
        }
        pipelines |= {name: partial(on_tiles, each, cv2.IMREAD_COLOR) for name, each in networks.items()}
        pipelines["ONNX Runtime, decoding at half size"] = partial(
            on_tiles, networks["ONNX Runtime"], cv2.IMREAD_REDUCED_COLOR_2
        )
        photos = find_photos(folder)
        paths = []
        for frame in (frame for diseased in (0, 2) for frame in frames(photos, diseased, 8, (4608, 2592))):
            paths.append(Path(scratch, f"{len(paths)}.jpg"))
            paths[-1].write_bytes(frame)
        show(f"{len(paths)} frames", timed(pipelines, paths, rounds, turn=1))

    large = runnable(trace(Large(), torch.zeros(1, 3, 224, 224), "input", outputs=["cells", "features"]))
    alone = {
        "The large network in fp32": lambda path: large.run({"input": stock_input(cv2.imread(str(path)))})
    }
    some = photos[:: 1 + len(photos) // 100]
    show(f"{len(some)} photos", timed({"Leafwatch": pipelines["Leafwatch"]} | alone, some, 1))


if __name__ == "__main__":
    main()
