"""Where model files are."""

import os
from pathlib import Path

from leafwatch.base.errors import ModelError

_IN_WHEEL = Path(__file__).parents[1] / "shipped"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "exports"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.onnx"))}


def find_model(model: str | Path) -> Path:
    if os.path.isfile(model):  # noqa: PTH113 - Path.is_file raises in a folder that is closed to the user
        return Path(model)
    shipped = shipped_models()
    if str(model) not in shipped:
        raise ModelError(f"{model}: no such model; give an .onnx file, or one of {', '.join(shipped)}")
    return shipped[str(model)]


def version_of(model: str | Path) -> object:
    """Changes when the model's file does."""
    path = find_model(model)
    status = path.stat()
    return path, status.st_ino, status.st_mtime_ns
