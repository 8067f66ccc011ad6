"""Writes the one model file, after checking that it answers as its source did."""

from pathlib import Path

import onnx

from leafwatch.base.errors import InputError, ModelError
from leafwatch.base.files import write_durably
from leafwatch.inference.manifest import METADATA_KEY, Manifest, PackedTensor, SelfTest, Tensors
from leafwatch.inference.runtime import Graph, tensors_agree

# The newest that ONNX Runtime on Python 3.10 (JetPack 6) is sure to accept.
IR_VERSION = 9
OPSET = 17
ML_OPSET = 3


def model_path(out: str | Path) -> Path:
    """A wrong path is better found before the training than after it."""
    path = Path(out)
    if path.suffix.lower() != ".onnx":
        raise InputError(f"{path}: the name must end in .onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def runnable(network: onnx.ModelProto) -> Graph:
    """The network as the node will run it."""
    network.ir_version = IR_VERSION
    return Graph(network.SerializeToString())


def check_agreement(network: onnx.ModelProto, inputs: Tensors, source: Tensors, tolerance: float) -> None:
    """Converters can be silently wrong. `source` holds the trained model's own answers to `inputs`."""
    if not tensors_agree(runnable(network).run(inputs), source, tolerance):
        raise ModelError("The exported model does not answer as the trained one does, so it was not written")


def write_model(
    path: Path, network: onnx.ModelProto, manifest: Manifest, example: Tensors, tolerance: float = 1e-3
) -> None:
    """`example` becomes the self-test. It travels with the file, so it must not be the user's data."""
    answer = runnable(network).run(example)
    self_test = SelfTest(
        inputs={name: PackedTensor.pack(array) for name, array in example.items()},
        outputs={name: PackedTensor.pack(array) for name, array in answer.items()},
        tolerance=tolerance,
    )
    manifest = manifest.model_copy(update={"self_test": self_test})
    onnx.helper.set_model_props(network, {METADATA_KEY: manifest.model_dump_json(by_alias=True)})
    write_durably(path, network.SerializeToString())
