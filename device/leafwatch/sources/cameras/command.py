"""Any program that can take a photo. Neither its arguments nor its words are ever shown."""

from leafwatch.sources.cameras.program import run_for_photo
from leafwatch.sources.cameras.settings import CommandCamera
from leafwatch.sources.cameras.stderr_causes import likely_cause


def capture(settings: CommandCamera) -> bytes:
    arguments = [argument.get_secret_value() for argument in settings.command]
    return run_for_photo(
        arguments, settings.deadline_s, "the program in `command`", _explain, settings.working_dir
    )


def _explain(stderr: bytes) -> str:
    return likely_cause(stderr) or "run it by hand to see why"
