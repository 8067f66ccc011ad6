"""A block's whole state as bytes, for this very code to go on from."""

import io
import pickle
import sys
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import pydantic

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.wetness import Estimator

# Reading a snapshot calls only these classes, none of which touches anything outside itself.
_OWN_MODULES = ("leafwatch.agronomy.", "leafwatch.records.", "leafwatch.text.wording.")
_OTHER_CLASSES = {
    *("collections.Counter", "collections.UserDict", "collections.deque"),
    *("datetime.date", "datetime.datetime", "datetime.timedelta", "datetime.timezone"),
    "pydantic_core._pydantic_core.TzInfo",
}


def _code_digest() -> bytes:
    """Of the code and tables that step a block. Other code may need another state."""
    root = Path(str(files("leafwatch")))
    sources = (path for part in ("base", "records", "agronomy", "store") for path in (root / part).rglob("*"))
    content = (path.read_bytes() for path in sorted(sources) if path.suffix in (".py", ".toml"))
    return sha256(b"".join([sys.version.encode(), pydantic.VERSION.encode(), *content])).digest()


CODE_DIGEST = _code_digest()  # at once, since an upgrade may replace the files under a running node


def take_snapshot(block: Block, estimator: Estimator) -> bytes:
    """The block's estimator and time zone are left out."""
    left_out = {id(estimator): "estimator", id(block.site.zone): "zone"}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return left_out.get(id(value))

    Writer(content := io.BytesIO()).dump(block)
    return content.getvalue()


def read_snapshot(snapshot: bytes, site: Site, estimator: Estimator) -> Block:
    """UnpicklingError if it holds anything but a block's values."""

    class Reader(pickle.Unpickler):
        def persistent_load(self, name: Any) -> object:
            return estimator if name == "estimator" else site.zone

        def find_class(self, module: str, name: str) -> type:
            is_listed = f"{module}.".startswith(_OWN_MODULES) or f"{module}.{name}" in _OTHER_CLASSES
            if is_listed and "." not in name:
                found = super().find_class(module, name)
                if isinstance(found, type) and found.__module__ == module:
                    return found
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a block")

    block: Block = Reader(io.BytesIO(snapshot)).load()
    return block
