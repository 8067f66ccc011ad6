"""What `leafwatch` and `leafwatch-train` share on the command line."""

import json
import pkgutil
import shlex
import signal
import threading
from _thread import start_new_thread
from collections.abc import Mapping
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import Any

import click

from leafwatch.base.errors import LeafwatchError, MissingOptionsError
from leafwatch.base.memory import collect_rarely

SERVICE_CONFIG = Path("/etc/leafwatch/leafwatch.toml")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
config_option = click.option(
    "--config",
    "config_path",
    envvar="LEAFWATCH_CONFIG",
    default=SERVICE_CONFIG,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The node's TOML configuration.",
    show_default=True,
    show_envvar=True,
)


class Commands(click.Group):
    """Each module of `package` holds the command of its own name, and is imported only when asked for.

    `--help` imports them all, so they import anything heavy inside their functions.
    """

    def __init__(self, package: str, help: str) -> None:
        super().__init__(help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self._package = package
        click.version_option(package_name="leafwatch")(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(import_module(self._package).__path__)
        return sorted(module.name.rstrip("_") for module in modules if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"{self._package}.{name}"), name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = [ctx.info_name, *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        collect_rarely()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except MissingOptionsError as error:
            command = shlex.join([*typed_command(), *error.options])
            raise click.ClickException(f"{error.problems}\nCheck these, then run:\n  {command}") from None
        except LeafwatchError as error:
            raise _public_error(str(error)) from None
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise _public_error(message) from None


def _public_error(message: str) -> click.ClickException:
    from leafwatch.base.credentials import without_credentials  # it loads pydantic, which --help need not

    return click.ClickException(without_credentials(message))


def typed_command() -> list[str]:
    """Empty when the code was not called from a command line."""
    context = click.get_current_context(silent=True)
    return list(context.meta.get("command", [])) if context else []


def stop_on(*signals: signal.Signals) -> threading.Event:
    stop = threading.Event()
    for each in signals:
        # Not on this thread: the signal may have caught it holding the event's lock.
        signal.signal(each, lambda *_: start_new_thread(stop.set, ()))
    return stop


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps(fields, allow_nan=False))
