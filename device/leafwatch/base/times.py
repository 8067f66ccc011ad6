"""Time zones by name, local days, and the node's own time stamps."""

from contextlib import suppress
from datetime import datetime, time, timedelta, timezone, tzinfo
from difflib import get_close_matches
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
DAY = timedelta(days=1)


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


def next_local_hour(after: datetime, hour: int, zone: tzinfo) -> datetime:
    """The first moment later than `after` at which the local clock shows `hour`, in UTC."""
    today = after.astimezone(zone).date()
    moment = datetime.combine(today, time(hour), zone).astimezone(timezone.utc)
    if moment > after:
        return moment
    return datetime.combine(today + DAY, time(hour), zone).astimezone(timezone.utc)
