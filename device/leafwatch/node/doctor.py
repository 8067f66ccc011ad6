"""Tries every part of a configuration once, and says what is wrong and how to mend it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from leafwatch.base.clock import SystemClock
from leafwatch.base.job import Check, Health, attempt
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.node.services import Services
from leafwatch.node.wiring import make_jobs
from leafwatch.records.fault import fault_key
from leafwatch.store.folder import FILE_NAME, wrong_owner
from leafwatch.store.photos import KEEP_FREE_BYTES
from leafwatch.store.status import stored_status
from leafwatch.store.store import Store


def examine(config: Config) -> Iterator[Check]:
    """Asks the node's own jobs. Nothing is stored, and only test messages are sent."""
    with ExitStack() as stack:
        data_dir = config.node.data_dir
        yield (storage := attempt("storage", lambda: _storage(data_dir)))
        if storage.status == "fault":
            data_dir = Path(stack.enter_context(TemporaryDirectory()))
        node = Services(config, stack.enter_context(closing(Store(data_dir, "reader"))), SystemClock())
        stack.enter_context(node.inference.child)
        last_status, tried = stored_status(node.store), {"storage", "clock"}
        yield attempt("clock", lambda: _clock(node))
        if config.model_uses:
            yield attempt("runtime", _runtime)
        for job in make_jobs(node):
            with closing(job):
                for check in job.check():
                    tried.add(check.part)
                    if isinstance(check.message, Reason):
                        check.message = config.words.say(check.message)
                    yield check
    yield from _idle_blocks(config)
    if not config.mqtt:
        yield Check("broker", "ok", "None is configured, so records wait on the node.")
    for key, fault in last_status.faults.items() if last_status else ():
        if key not in tried:
            yield Check(key, "warning", f"When the node last ran: {config.words.say(fault.reason)}")


def _storage(data_dir: Path) -> tuple[Health, str]:
    existing = next(folder for folder in (data_dir, *data_dir.parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return "fault", f"{existing} cannot be written; run as the node's user, or change `data_dir`."
    if problem := wrong_owner(data_dir / FILE_NAME):
        return "fault", str(problem)
    with closing(Store(data_dir, "reader")) as store:
        store.check()
    free = shutil.disk_usage(existing).free
    if free < KEEP_FREE_BYTES:
        return "fault", f"{data_dir} has only {free / 1e6:.0f} MB free; make room."
    return "ok", f"{data_dir} has {free / 1e9:.1f} GB free."


def _clock(node: Services) -> tuple[Health, str]:
    zone = node.config.zone
    local = f"It is {node.timeline.now().astimezone(zone):%Y-%m-%d %H:%M} in {zone}."
    problem = node.timeline.problem()
    return ("warning", f"{local} {node.config.words.say(problem)}") if problem else ("ok", local)


def _runtime() -> tuple[Health, str]:
    builds = [name for name in ("onnxruntime", "onnxruntime-gpu") if any(distributions(name=name))]
    if len(builds) > 1:
        return "fault", f"{' and '.join(builds)} overwrite each other; uninstall both, then install one."
    return "ok", f"Only one build of ONNX Runtime is installed{''.join(f': {name}' for name in builds)}."


def _idle_blocks(config: Config) -> Iterator[Check]:
    for block in config.all_blocks:
        if not (block.risk_names or block.cameras):
            message = f"{block.name or 'The node'} watches for no disease; add [[crops]] or [[cameras]]."
            yield Check(fault_key("crops", block.name), "fault", message)
