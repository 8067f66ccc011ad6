"""Puts a new model in service. A running node takes it up with its next photo, hour or prediction."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from leafwatch.base.errors import InputError, ModelError
from leafwatch.base.files import write_durably
from leafwatch.base.model_paths import shipped_models
from leafwatch.base.settings import model_spelling
from leafwatch.config.root import Config
from leafwatch.node.model_tasks import check_model
from leafwatch.store.folder import hand_over


class Installed(NamedTuple):
    file: Path
    serves: list[str]
    previous: Path | None
    """A copy of the model that it replaced, which may be a shipped one."""


def install_model(config: Config, source: Path, name: str) -> Installed:
    if Path(name).stem != name or not name:
        raise InputError(f'"{name}" cannot name a model; give one without dots or slashes, with --as')
    name, content = model_spelling(name), source.read_bytes()
    # These very bytes are checked: the source may be a file that is still being copied.
    with TemporaryDirectory() as folder:
        (copy := Path(folder, source.name)).write_bytes(content)
        try:
            manifest = check_model(copy)
        except ModelError as error:
            raise ModelError(str(error).replace(str(copy), str(source))) from None
    task = manifest.task
    namesakes = [use for use in config.model_uses if Path(use.model).stem == name]
    uses = [use for use in namesakes if use.task == task]
    if namesakes and not uses:
        part, needed, _ = namesakes[0]
        raise ModelError(f"{source}: this is a {task} model, and {part} needs a {needed} model")
    by_name = config.models_dir / f"{name}.onnx"
    targets = {by_name if use.model == name else Path(use.model) for use in uses} or {by_name}
    if len(targets) > 1:
        raise InputError(f'the configuration has several models called "{name}"; rename one of their files')
    target = targets.pop()
    previous = None
    replaced = target if target.exists() else shipped_models().get(name)
    if replaced:
        if uses and _reads_frames(replaced) and getattr(manifest, "input", None) != "frame":
            raise ModelError(
                f'{source}: this model cannot read whole frames, as "{name}" does for {uses[0].part}; '
                "train it with --frames, or install it --as another name and set the camera's `model` to that"
            )
        if (old := replaced.read_bytes()) != content:
            write_durably(previous := target.with_suffix(".previous"), old)
    write_durably(target, content)
    hand_over(config.node.data_dir)
    return Installed(target, [use.part for use in uses], previous)


def _reads_frames(model: Path) -> bool:
    try:
        return getattr(check_model(model), "input", None) == "frame"
    except ModelError:  # anything may replace a model that is damaged or missing
        return False
