"""What the logged sprays protect against, until their days are up or rain has washed them off."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone

from leafwatch.agronomy.products import LONGEST_CURE_H
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.base.reason import Reason
from leafwatch.records.diary import Spray
from leafwatch.records.hour import HOUR, Hour


@dataclass(slots=True)
class Protection:
    """One spray's cover. `until` comes forward when the rain since the spray reaches the product's limit."""

    spray: Spray
    diseases: frozenset[str]
    until: datetime
    rain_mm: float = 0
    is_washed_off: bool = False
    lacks_rain_record: bool = False

    @property
    def name(self) -> Reason:
        return spray_name(self.spray.time, self.spray.product.name)

    @property
    def reason(self) -> Reason:
        """How long it should last."""
        is_unsure = self.lacks_rain_record
        return Reason(
            "protects-unless-rain" if is_unsure else "protects-until", spray=self.name, until=self.until
        )


def spray_name(time: datetime, product: str | None) -> Reason:
    return Reason("the-spray-of" if product else "the-spray", time=time, product=product)


class Cover:
    def __init__(self, site: Site) -> None:
        self._rain_reaches_leaves = site.setting == "field"
        self._all: list[Protection] = []
        self.enter(())

    def enter(self, sprays: Iterable[Spray]) -> None:
        """A spray that it had already keeps the rain that has fallen on it."""
        known = {each.spray: each for each in self._all}
        in_order = (
            known.pop(spray) if spray in known else _protection(spray)
            for spray in sorted(sprays, key=lambda spray: spray.time)
        )
        self._all = [each for each in in_order if each.diseases]
        # In the hours' own zone, since times in two zones are slow to compare.
        self._times = [each.spray.time.astimezone(timezone.utc) for each in self._all]
        self._changes = sorted([*self._times, *(each.until.astimezone(timezone.utc) for each in self._all)])
        self._longest = max((each.until - each.spray.time for each in self._all), default=timedelta())

    def copy(self, now: datetime | None) -> "Cover":
        """One that can be stepped on its own. Given `now`, without the sprays that a diary has after it."""
        twin, count = copy(self), bisect_right(self._times, now) if now else None
        twin._all, twin._times = [replace(each) for each in self._all[:count]], self._times[:count]
        twin._changes = self._changes.copy()
        return twin

    def step(self, hour: Hour) -> None:
        if not self._all or not self._rain_reaches_leaves or hour.rain_mm == 0:
            return
        end = hour.start + HOUR
        for each in self._between(hour.start - self._longest, end):
            if each.until > end and each.spray.time < end:
                each.lacks_rain_record |= hour.rain_mm is None
                each.rain_mm += hour.rain_mm or 0
                if each.rain_mm >= each.spray.product.washed_off_by_mm:
                    each.until, each.is_washed_off = end, True
                    insort(self._changes, end)

    def against(self, disease: DiseaseSettings) -> list[Protection]:
        return [each for each in self._all if disease.name in each.diseases]

    def may_change_at(self, hour_start: datetime) -> bool:
        """Whether any cover begins or ends within an hour of this time. Most hours need no closer look."""
        at = bisect_right(self._changes, hour_start - HOUR)
        return at < len(self._changes) and self._changes[at] < hour_start + HOUR

    def sprayed_in(self, hour_start: datetime) -> set[str]:
        """The diseases that were sprayed against in that hour."""
        made = self._all[bisect_left(self._times, hour_start) : bisect_left(self._times, hour_start + HOUR)]
        return {name for each in made for name in each.diseases}

    def lapsed_by(self, hour_start: datetime) -> set[str]:
        """The diseases whose cover ended in the hour before."""
        recent = self._between(hour_start - HOUR - self._longest, hour_start)
        ended = {
            name for each in recent if hour_start - HOUR < each.until <= hour_start for name in each.diseases
        }
        return ended.difference(*(each.diseases for each in recent if ended and each.until > hour_start))

    def last(self, disease: DiseaseSettings, now: datetime) -> Protection | None:
        earlier = (self._all[at] for at in reversed(range(bisect_right(self._times, now))))
        return next((each for each in earlier if disease.name in each.diseases), None)

    def protecting(self, disease: DiseaseSettings, time: datetime) -> Protection | None:
        """Of the sprays that protect at `time`, the one that lasts longest."""
        if not self._all:
            return None
        recent = self._between(time - self._longest, time)
        standing = (each for each in recent if disease.name in each.diseases and time < each.until)
        return max(standing, key=lambda each: each.until, default=None)

    def curing(
        self, disease: DiseaseSettings, start: datetime, time: datetime, now: datetime
    ) -> Protection | None:
        """The first spray between an infection's `time` and `now` that reaches back to its `start`."""
        if not self._all:
            return None
        for each in self._between(time, min(now, start + LONGEST_CURE_H * HOUR)):
            if (
                disease.name in each.diseases
                and each.spray.time <= start + each.spray.product.curative_hours * HOUR
            ):
                return each
        return None

    def _between(self, first: datetime, last: datetime) -> list[Protection]:
        return self._all[bisect_left(self._times, first) : bisect_right(self._times, last)]


def _protection(spray: Spray) -> Protection:
    until = spray.time + timedelta(days=spray.product.protects_days)
    return Protection(spray, frozenset(spray.diseases), until)
