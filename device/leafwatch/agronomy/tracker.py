"""Runs every watched disease's model over the hours, within its season, and words the alerts.

The state is a function of the last `MEMORY` of hours, so a restart that replays them arrives at the same one.
A season starts its model afresh. Without season dates, midwinter rebuilds it from the month before.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from datetime import date, datetime, tzinfo

from pydantic import JsonValue

from leafwatch.agronomy.infection.daily import next_local_hour
from leafwatch.agronomy.infection.machine import DAY, Event
from leafwatch.agronomy.season import midwinter
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import Spray, is_against
from leafwatch.base.settings import Cultivation
from leafwatch.base.times import EPOCH
from leafwatch.records.alert import Alert, Risk, record_id
from leafwatch.records.hour import HOUR, Hour

MEMORY = 400 * DAY
_CARRIED_OVER_H = 30 * 24


class RiskTracker:
    def __init__(
        self,
        node_id: str,
        diseases: Sequence[DiseaseSettings],
        zone: tzinfo,
        setting: Cultivation,
        sprays: Iterable[Spray] = (),
        block: str | None = None,
    ) -> None:
        in_order = sorted(sprays, key=lambda spray: spray.time)
        self._zone = zone
        self._watches = [_Watch(node_id, disease, zone, setting, in_order, block) for disease in diseases]
        self._in_season: list[_Watch] = []
        self._recent: deque[Hour] = deque(maxlen=_CARRIED_OVER_H)
        self._midnight: datetime | None = None
        self._end: datetime | None = None

    def step(self, hour: Hour) -> list[Alert]:
        """Absent hours count as unrecorded. An hour that is not later than the last one is passed over."""
        alerts: list[Alert] = []
        if self._end is not None and hour.start != self._end:
            if hour.start < self._end:
                return alerts
            for hours_ago in range(min(hour.start - self._end, MEMORY) // HOUR, 0, -1):
                self._advance(Hour(hour.start - hours_ago * HOUR), alerts)
        self._advance(hour, alerts)
        return alerts

    def risks(self, now: datetime | None = None) -> dict[str, Risk]:
        """As of the last hour's end. Given `now`, a record that has fallen an hour behind gives `unknown`."""
        if self._end is None or (now is not None and now - self._end >= 2 * HOUR):
            return {watch.disease.name: watch.risk_unseen(now or EPOCH) for watch in self._watches}
        # A spray logged in the open hour shows at once; the next step begins by applying it anyway.
        for watch in self._watches:
            watch.apply_sprays(self._end)
        return {watch.disease.name: watch.risk(self._end) for watch in self._watches}

    def progress(self) -> dict[str, float | None]:
        """The `progress` of each risk, cheap enough to ask for after every hour."""
        return {watch.disease.name: watch.progress() for watch in self._watches}

    def _advance(self, hour: Hour, alerts: list[Alert]) -> None:
        end = self._end = hour.start + HOUR
        if self._midnight is None or hour.start >= self._midnight:
            self._midnight = next_local_hour(hour.start, 0, self._zone)
            today = hour.start.astimezone(self._zone).date()
            self._in_season = [watch for watch in self._watches if watch.begin_day(today, self._recent)]
        self._recent.append(hour)
        for watch in self._in_season:
            if watch.spray_times:
                watch.apply_sprays(hour.start)
            if event := watch.machine.step(hour):
                alerts.append(watch.alert(event, end))


class _Watch:
    """One disease's model, season and sprays."""

    def __init__(
        self,
        node_id: str,
        disease: DiseaseSettings,
        zone: tzinfo,
        setting: Cultivation,
        sprays: Sequence[Spray],
        block: str | None,
    ) -> None:
        self._block = block
        self.disease = disease
        self._sprays = [spray for spray in sprays if is_against(spray, disease, block)]
        self.spray_times = [spray.time for spray in self._sprays] if disease.rules.accumulates else []
        self._site = Site(node_id, None, zone, setting, [disease])
        self.machine = disease.rules.machine(self._site)
        self._node_id = node_id
        self._title = disease.title
        self._zone = zone
        self._setting = setting
        self._midwinter = midwinter(zone)
        self._season_year: int | None = None

    def begin_day(self, today: date, recent: Iterable[Hour]) -> bool:
        """Whether today is in season."""
        year = self.disease.season_year(today, self._midwinter)
        if year is not None and year != self._season_year:
            self.machine = self.disease.rules.machine(self._site)
            starts_a_sum = self.disease.season_start is not None and self.disease.rules.accumulates
            if self._season_year is not None and not starts_a_sum:
                self._carry_over(recent)
        self._season_year = year
        return year is not None

    def _carry_over(self, recent: Iterable[Hour]) -> None:
        for hour in recent:
            self.apply_sprays(hour.start)
            self.machine.step(hour)

    def apply_sprays(self, hour_start: datetime) -> None:
        first = bisect_left(self.spray_times, hour_start)
        if first < len(self.spray_times) and self.spray_times[first] < hour_start + HOUR:
            self.machine.spray()

    def progress(self) -> float | None:
        if self._season_year is None:
            return 0
        return None if self.machine.level() == "unknown" else round(self.machine.progress(), 3)

    def risk(self, time: datetime) -> Risk:
        if self._season_year is None:
            return self._out_of_season(time)
        reason = _sentence(self.machine.explain().sentence) + self._protection(time, {})
        return Risk(
            time=time, block=self._block, level=self.machine.level(), progress=self.progress(), reason=reason
        )

    def risk_unseen(self, time: datetime) -> Risk:
        if self.disease.season_year(time.astimezone(self._zone).date()) is None and time != EPOCH:
            return self._out_of_season(time)
        return Risk(
            time=time,
            block=self._block,
            level="unknown",
            progress=None,
            reason="The last hour was not recorded.",
        )

    def _out_of_season(self, time: datetime) -> Risk:
        reason = f"Out of season; it is watched {self.disease.describe_season()}."
        return Risk(time=time, block=self._block, level="none", progress=0, reason=reason)

    def alert(self, event: Event, time: datetime) -> Alert:
        evidence = event.explanation.evidence
        evidence["model"] = self.disease.model
        evidence["since"] = event.start.isoformat()
        protection = self._protection(time, evidence) if self._sprays else ""
        owner = f"{self._node_id}/{self._block}" if self._block else self._node_id
        return Alert(
            block=self._block,
            id=record_id(owner, self.disease.name, event.start, event.stage),
            time=time,
            node=self._node_id,
            kind="infection",
            subject=self.disease.name,
            level=event.level,
            message=f"{self._title}: {event.headline}. {_sentence(event.explanation.sentence)}{protection}",
            evidence=evidence,
            valid_until=time + event.valid_for,
        )

    def _protection(self, time: datetime, evidence: dict[str, JsonValue]) -> str:
        """Says which spray protects the crop at `time`, if one does, and adds it to `evidence`."""
        covering = [spray for spray in self._sprays if spray.time <= time < spray.protects_until]
        if not covering:
            return ""
        spray = max(covering, key=lambda spray: spray.protects_until)
        evidence["sprayed"] = spray.time.isoformat()
        evidence["protected_until"] = spray.protects_until.isoformat()
        product = f" ({spray.product})" if spray.product else ""
        return (
            f" The spray of {self._site.words.day(spray.time)}{product} "
            f"should protect until {self._site.words.day(spray.protects_until)}."
        )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
