"""Time zones by name, and the node's own time stamps."""

from contextlib import suppress
from datetime import datetime, timezone
from difflib import get_close_matches
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def system_zone() -> str:
    return str(Path("/etc/localtime").resolve()).partition("/zoneinfo/")[2] or "UTC"


def named_zone(name: str) -> ZoneInfo:
    """In any letter case. The ValueError offers the nearest name."""
    with suppress(KeyError, OSError, ValueError):
        return ZoneInfo(name)
    names, typed = {each.lower(): each for each in available_timezones()}, name.strip().lower()
    if typed in names:
        return ZoneInfo(names[typed])
    nearest = get_close_matches(typed, names, n=1, cutoff=0.8)
    cure = f'did you mean "{names[nearest[0]]}"?' if nearest else 'give a name such as "Europe/Madrid".'
    raise ValueError(f'no time zone is called "{name}"; {cure}')


def parse_time(stamp: str) -> datetime:
    """pydantic writes UTC as Z, which Python 3.10 does not read."""
    return datetime.fromisoformat(stamp.replace("Z", "+00:00"))
