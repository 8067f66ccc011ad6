"""What it takes to repeat a training: the versions, the command or call, the seed and the files."""

import hashlib
import inspect
import platform
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from datetime import datetime, timezone
from functools import wraps
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import click

from leafwatch.base.console import typed_command

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_LIBRARIES = {
    "numpy": "NumPy",
    "sklearn": "scikit-learn",
    "xgboost": "XGBoost",
    "torch": "PyTorch",
    "onnxruntime": "ONNX Runtime",
}

# The call as it was written, and every argument's value.
_call: ContextVar[tuple[str, Mapping[str, Any]] | None] = ContextVar("call", default=None)


def recorded(train: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A report that is written during this call names the call."""

    @wraps(train)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        bound = inspect.signature(train).bind(*args, **kwargs)
        written = [
            *map(_as_written, args),
            *(f"{name}={_as_written(value)}" for name, value in kwargs.items()),
        ]
        bound.apply_defaults()
        token = _call.set((f"{train.__name__}({', '.join(written)})", bound.arguments))
        try:
            return train(*args, **kwargs)
        finally:
            _call.reset(token)

    return call


def provenance(model: Path) -> dict[str, Any]:
    context = click.get_current_context(silent=True)
    call, arguments = _call.get() or (None, context.params if context else {})
    inputs = (path for name, value in arguments.items() if name != "out" for path in _files(value))
    return {
        "version": version("leafwatch"),
        "command": shlex.join(["leafwatch-train", *typed_command()[1:]]) if typed_command() else call,
        "seed": arguments.get("seed"),
        "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "libraries": {"Python": platform.python_version()}
        | {
            name: str(sys.modules[module].__version__)
            for module, name in _LIBRARIES.items()
            if module in sys.modules
        },
        "sha256": {str(path): _sha256(path) for path in [*inputs, *_files(model)]},
    }


def _as_written(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_written, value))}]"
    if hasattr(value, "columns"):
        return f"<a data frame of {len(value.columns)} columns>"
    return repr(str(value) if isinstance(value, PathLike) else value)


def _files(value: object) -> Iterator[Path]:
    for each in value if isinstance(value, list | tuple) else [value]:
        if isinstance(each, PathLike) or (isinstance(each, str) and "." in each and len(each) < 250):
            yield from filter(Path.is_file, [Path(each)])


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()
