"""What a model file says about itself, as JSON in its ONNX metadata. Each task extends `Manifest`."""

import base64
import zlib
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, JsonValue

METADATA_KEY = "leafwatch"
FORMAT = 1

Tensors = dict[str, NDArray[Any]]


class Part(BaseModel):
    """Unknown fields are passed over, so that a later release can add some within one format."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class PackedTensor(Part):
    dtype: str
    shape: list[int]
    data: str = Field(description="The array's bytes, deflated, in base64.")

    @classmethod
    def pack(cls, array: NDArray[Any]) -> "PackedTensor":
        plain = array.astype(str) if array.dtype == object else array
        data = base64.b64encode(zlib.compress(plain.tobytes())).decode()
        return cls(dtype=plain.dtype.str, shape=list(plain.shape), data=data)

    def unpack(self) -> NDArray[Any]:
        return np.frombuffer(zlib.decompress(base64.b64decode(self.data)), self.dtype).reshape(self.shape)


class SelfTest(Part):
    """An input, and what the model answered on the workstation."""

    inputs: dict[str, PackedTensor]
    outputs: dict[str, PackedTensor]
    tolerance: float


class Manifest(Part):
    format: Literal[1] = 1
    task: str
    name: str
    method: str
    credit: str = Field("", description="Whose data it learned from, and under which licence.")
    scores: dict[str, JsonValue] = Field({}, description="Of this very file, on data that it never saw.")
    self_test: SelfTest | None = Field(None, description="Added on export; no model loads without it.")
