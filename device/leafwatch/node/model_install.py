"""Puts a new model in service. A running node takes it up with its next photo, hour or forecast."""

from pathlib import Path
from tempfile import TemporaryDirectory

from leafwatch.base.durable_files import write_durably
from leafwatch.base.errors import InputError, ModelError
from leafwatch.base.settings import model_spelling
from leafwatch.config.root import Config
from leafwatch.node.model_tasks import check_model


def install_model(config: Config, source: Path, name: str) -> tuple[Path, list[str]]:
    """Returns where it went, and the parts that now use it. The file that it replaces is kept beside it."""
    if Path(name).stem != name or not name:
        raise InputError(f'"{name}" cannot name a model; give one without dots or slashes, with --as')
    name, content = model_spelling(name), source.read_bytes()
    # These very bytes are checked: the source may be a file that is still being copied.
    with TemporaryDirectory() as folder:
        (copy := Path(folder, source.name)).write_bytes(content)
        try:
            task = check_model(copy).task
        except ModelError as error:
            raise ModelError(str(error).replace(str(copy), str(source))) from None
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
    if target.exists() and (old := target.read_bytes()) != content:
        write_durably(target.with_suffix(".previous"), old)
    write_durably(target, content)
    return target, [use.part for use in uses]
