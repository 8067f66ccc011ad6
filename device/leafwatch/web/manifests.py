"""What the node's models say about themselves. The child reads each file once, and again when it changes."""

import time
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.base.model_paths import shipped_models, version_of
from leafwatch.node.node import Node
from leafwatch.web.model_calls import ModelCalls

Manifest = dict[str, Any]  # its pydantic class would bring NumPy into the daemon


class Manifests:
    def __init__(self, node: Node, model_calls: ModelCalls) -> None:
        self._node = node
        self._model_calls = model_calls
        self._read: dict[str, tuple[object, Future[Manifest]]] = {}
        self.ready([*self.leaf_models().values(), *self.table_models().values()], wait_s=0)

    def leaf_models(self) -> dict[str, str]:
        """The cameras' models, by the name that a grower knows them by."""
        models = list(dict.fromkeys(camera.model for camera in self._node.config.cameras))
        stems = [Path(model).stem for model in models]
        return {
            stem if stems.count(stem) == 1 else f"{stem} ({number})": model
            for number, (stem, model) in enumerate(zip(stems, models, strict=True), start=1)
        }

    def named(self, name: str, others: Iterable[str] = ()) -> Manifest | None:
        """Of the leaf model that calls itself `name`, whatever its file is called."""
        spare = [name] if name in self.spare_models() else []
        for model in dict.fromkeys([*others, *self.leaf_models().values(), *spare]):
            manifest = self.ready([model], wait_s=1).get(model)
            if manifest and (manifest["name"], manifest["task"]) == (name, "leaf"):
                return manifest
        return None

    def spare_models(self) -> list[str]:
        """The installed and the shipped, of any task."""
        return list(dict.fromkeys([*self._installed(), *shipped_models()]))

    def table_models(self) -> dict[str, str]:
        """The severity and survey models in use, and the installed ones that may turn out to be such."""
        config = self._node.config
        used = {use.model for use in config.model_uses}
        installed = {name: name for name in self._installed() if name not in used}
        return installed | {each.name: each.model for each in config.predicted}

    def get(self, model: str, wait_s: float) -> Manifest:
        version = version_of(self._node.config.model_in_service(model))
        known_version, reading = self._read.get(model, (None, None))
        has_child_failed = reading and reading.done() and isinstance(reading.exception(), DeviceError)
        if reading is None or known_version != version or has_child_failed:
            reading = self._model_calls.start(lambda: self._node.inference.describe(model))
            self._read[model] = version, reading
        return self._model_calls.result(reading, wait_s)

    def ready(self, models: Iterable[str], wait_s: float) -> dict[str, Manifest]:
        """Those that are sound, and have been read within `wait_s`."""
        deadline, manifests = time.monotonic() + wait_s, {}
        for model in models:
            try:
                manifests[model] = self.get(model, max(0, deadline - time.monotonic()))
            except LeafwatchError:
                continue
        return manifests

    def _installed(self) -> list[str]:
        return sorted(path.stem for path in self._node.config.models_dir.glob("[!.]*.onnx"))
