"""Local days."""

from datetime import datetime, time, timedelta, timezone, tzinfo

DAY = timedelta(days=1)


def next_local_hour(after: datetime, hour: int, zone: tzinfo) -> datetime:
    """The first moment later than `after` at which the local clock shows `hour`, in UTC."""
    today = after.astimezone(zone).date()
    moment = datetime.combine(today, time(hour), zone).astimezone(timezone.utc)
    if moment > after:
        return moment
    return datetime.combine(today + DAY, time(hour), zone).astimezone(timezone.utc)
