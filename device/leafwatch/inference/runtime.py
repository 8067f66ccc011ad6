"""Loads a model file into ONNX Runtime, and refuses one that is cut off, foreign or answers wrongly."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import onnxruntime
from pydantic import ValidationError

from leafwatch.base.errors import ModelError
from leafwatch.base.model_paths import find_model
from leafwatch.inference.manifest import FORMAT, METADATA_KEY, Manifest, Tensors

CPU = ("CPUExecutionProvider",)

log = logging.getLogger(__name__)
ManifestT = TypeVar("ManifestT", bound=Manifest)


class Graph:
    """An ONNX graph, ready to run."""

    def __init__(self, content: bytes, threads: int = 1, providers: Sequence[str] = CPU) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Spinning threads would burn a battery between photos.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A model is one file: weights that it names elsewhere are looked for where none can be.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        self._session = onnxruntime.InferenceSession(content, options, providers=list(providers))
        self._session.disable_fallback()  # or a failing GPU would give way to the CPU unasked
        self._output_names = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.providers: list[str] = self._session.get_providers()

    def run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._output_names, self._session.run(None, inputs), strict=True))


@dataclass(frozen=True)
class Model(Generic[ManifestT]):
    manifest: ManifestT
    graph: Graph


def load_model(
    model: str | Path, kind: type[ManifestT], threads: int = 1, providers: Sequence[str] = CPU
) -> Model[ManifestT]:
    """`model` is a file or the name of a shipped model; `kind` is the manifest that its task has."""
    path = find_model(model)
    _refuse_tensorrt(providers)
    _require_providers(providers, onnxruntime.get_available_providers(), "is not in this ONNX Runtime")
    content = path.read_bytes()
    try:
        graph = Graph(content, threads, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(
            f"{path}: not a whole, self-contained ONNX model; copy or export it again ({error})"
        ) from None
    _require_providers(providers, graph.providers, "did not start")
    manifest = read_manifest(path, graph, kind)
    if not _passes_self_test(graph, manifest):
        raise ModelError(f"{path}: the model fails its self-test, so it is damaged; copy or export it again")
    log.info("Model %s runs on %s", manifest.name, graph.providers[0])
    return Model(manifest, graph)


def tensors_agree(got: Tensors, expected: Tensors, tolerance: float) -> bool:
    return all(
        name in got
        and got[name].shape == array.shape
        and (
            np.allclose(got[name], array, rtol=tolerance, atol=tolerance)
            if array.dtype.kind == "f"
            else np.array_equal(got[name], array)
        )
        for name, array in expected.items()
    )


def _refuse_tensorrt(providers: Sequence[str]) -> None:
    """Its parser stops at a zero point other than 0: github.com/NVIDIA/TensorRT/issues/2774."""
    for provider in providers:
        if "tensorrt" in provider.lower():
            raise ModelError(
                f"{provider} cannot run Leafwatch's models, since TensorRT takes only symmetric "
                "quantization; take it out of `providers`, and use CUDAExecutionProvider for the GPU"
            )


def _require_providers(wanted: Sequence[str], present: Sequence[str], problem: str) -> None:
    for provider in wanted:
        if provider not in present:
            raise ModelError(
                f"{provider} {problem} (it offers {', '.join(present)}); "
                "install a build that has it, or take it out of `providers`"
            )


def read_manifest(path: Path, graph: Graph, kind: type[ManifestT]) -> ManifestT:
    try:
        fields: dict[str, Any] = json.loads(graph.metadata[METADATA_KEY])
        is_newer, task = fields["format"] > FORMAT, fields["task"]
    except (KeyError, TypeError, ValueError):
        raise ModelError(f"{path}: not a Leafwatch model; make one with leafwatch-train") from None
    if is_newer:
        raise ModelError(f"{path}: the model has format {fields['format']}; upgrade Leafwatch to use it")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problems = {".".join(map(str, each["loc"])): each["msg"] for each in error.errors()}
        if "task" in problems:
            raise ModelError(f"{path}: this is a {task} model, which cannot do this job") from None
        place, problem = problems.popitem()
        raise ModelError(f"{path}: the manifest is wrong at {place} ({problem}); export it again") from None


def _passes_self_test(graph: Graph, manifest: Manifest) -> bool:
    test = manifest.self_test
    if test is None:
        return False
    try:
        answer = graph.run({name: packed.unpack() for name, packed in test.inputs.items()})
        expected = {name: packed.unpack() for name, packed in test.outputs.items()}
    except Exception:  # damage can surface in base64, zlib, NumPy or the runtime
        return False
    return tensors_agree(answer, expected, test.tolerance)
