"""Writes the answers as a commented configuration."""

import os
import pwd
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime, timezone
from pathlib import Path

from leafwatch.base.console import SERVICE_CONFIG
from leafwatch.base.errors import InputError
from leafwatch.base.files import rename_aside
from leafwatch.cli._setup.farm import Farm
from leafwatch.config.root import Config, load_config
from leafwatch.node.logbook import log_stage, take_up_settings
from leafwatch.node.settings_file import Table, usual_data_dir
from leafwatch.sources.found import FoundDevice, toml_table
from leafwatch.store.store import Store


def require_writable(path: Path, may_replace: bool) -> None:
    """Before any question, so that no answer is given in vain."""
    folder = next(each for each in path.absolute().parents if each.exists())
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written; use sudo, or give another place with --config")
    if path.exists() and not may_replace:
        raise InputError(f"{path} exists; edit it, or give --force to start afresh")


def write_config(
    path: Path,
    farm: Farm,
    products: Sequence[Table],
    broker: Table | None,
    sensors: Sequence[FoundDevice],
    cameras: Sequence[FoundDevice],
    notify_urls: Sequence[str],
    forecast: Table | None,
    page: Table | None,
) -> Config:
    sections = [
        f"# After a change, try it with: leafwatch doctor --config {' '.join(str(path).split())}\n",
        *_farm_sections(farm, usual_data_dir(path)),
        *(toml_table("[[products]]", each) for each in products),
        *(toml_table("[[sensors]]", each.table, map(farm.words.say, each.comments)) for each in sensors),
        *(
            toml_table("[[cameras]]", each.table, ["A photo every 15 minutes, 07:00 to 19:00."])
            for each in cameras
        ),
        *(
            _optional("[[notify]]", url and {"url": url}, {"url": "ntfys://ntfy.sh/your-own-topic"}, _PUSH)
            for url in notify_urls or [""]
        ),
        _optional("[weather_forecast]", forecast, {"contact": "you@example.org"}, _FORECAST),
        _optional("[mqtt]", broker, {"host": "127.0.0.1"}, _BROKER),
        _optional("[web]", page, {"host": "0.0.0.0", "password": "choose your own"}, _PAGE),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only its owner may read such a file, and it holds passwords.
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.stem}-", suffix=".toml")
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write("\n".join(sections))
        file.flush()
        os.fsync(descriptor)
    try:
        config = load_config(Path(name))
    except InputError as error:
        raise InputError(
            f"{error}\nYour answers are in that file; mend it, and rename it to {path}"
        ) from None
    _log_stages(config, farm)
    if path == SERVICE_CONFIG:
        with suppress(LookupError):  # `leafwatch install` has yet to make the user, and then does this
            user = pwd.getpwnam("leafwatch")
            os.lchown(name, user.pw_uid, user.pw_gid)
    if path.exists():
        rename_aside(path, "old")
    Path(name).replace(path)
    return config


def _log_stages(config: Config, farm: Farm) -> None:
    stages = [
        (stage, crop, block.name) for block in farm.blocks for crop, stage in block.crops.items() if stage
    ]
    if not stages:
        return
    with closing(Store(config.node.data_dir)) as store:
        take_up_settings(config, store)
        for stage, crop, block in stages:
            with suppress(InputError):  # none of its diseases is watched there
                log_stage(config, store, datetime.now(timezone.utc), None, stage, crop, block)


_PUSH = "Where your notices go: any Apprise URL. Whoever knows it can read them."
_FORECAST = "With this section, the node sends its latitude and longitude to MET Norway for a forecast."
_BROKER = "The broker that gets all readings and alerts, as for Home Assistant."
_PAGE = "The page for a phone on this network."


def _optional(header: str, keys: Table | str | None, example: Table, comment: str) -> str:
    if isinstance(keys, dict):
        return toml_table(header, keys, [comment])
    return f"# {comment}\n" + "".join(f"#{line}\n" for line in toml_table(header, example).splitlines())


def _farm_sections(farm: Farm, data_dir: str) -> Iterator[str]:
    setting = None if farm.block_names else farm.blocks[0].setting
    comments = ["The id is part of every topic. The database and the photos are kept in data_dir."]
    if "latitude" not in farm.node:
        comments.append(
            "Add latitude and longitude: they tell the season, the darkness and the forecast's place."
        )
    yield toml_table("[node]", farm.node | {"setting": setting, "data_dir": data_dir}, comments)
    for block in farm.blocks:
        if block.name:
            keys = {"name": block.name, "setting": block.setting}
            yield toml_table("[[blocks]]", keys, ["A field or compartment with a climate of its own."])
        for crop in block.crops:
            comment = f"`leafwatch diseases {crop}` lists what is watched, and what is not."
            yield toml_table("[[crops]]", {"name": crop, "block": block.name}, [comment])
