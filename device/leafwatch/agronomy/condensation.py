"""Warns a greenhouse of dew from single samples, while venting or heating can still prevent it.

An event begins when the leaves or the air come near the dew point, and ends when they have stayed well clear
of it for a while. The first event of a night, noon to noon, takes that night's id. A watch that restarts in
the middle of it therefore arrives at the same id, with no memory of when it began.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from leafwatch.agronomy.infection.daily import next_local_hour
from leafwatch.agronomy.infection.machine import DAY
from leafwatch.agronomy.settings import CONDENSATION, DiseaseSettings
from leafwatch.base.psychrometrics import dew_point_c
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.hour import HOUR, Sample

NEAR_C = 2.0
CLEAR_C = 3.0
CLEAR_FOR = timedelta(minutes=30)
# Sensors are polled one by one: a reading is set against another sensor's for this long.
FRESH_FOR = timedelta(minutes=20)
SILENCE_ENDS_EVENT = 6 * HOUR
VALID_FOR = 2 * HOUR


class CondensationWatch:
    """Given `warned_at`, the last warning before a restart, a night's later events are not lost."""

    def __init__(
        self,
        node_id: str,
        diseases: Sequence[DiseaseSettings],
        zone: tzinfo,
        setting: Cultivation,
        warned_at: datetime | None = None,
    ) -> None:
        self._node_id = node_id
        self._zone = zone
        # In the open, dew falls most nights and nothing can be done about it.
        self.diseases = [each for each in diseases if setting == "greenhouse" and each.rules.favoured_by_dew]
        self._latest: dict[str, tuple[datetime, float]] = {}
        self._warned_at = self._last_judged = warned_at
        self._warned_night = self._night_of(warned_at) if warned_at else None
        self._in_event = warned_at is not None
        self._clear_since: datetime | None = None

    def see(self, sample: Sample) -> Alert | None:
        time = sample.time
        if not self.diseases or (self._warned_at and self._warned_at - HOUR <= time <= self._warned_at):
            return None
        air_c, rh_pct = self._fresh(sample, "air_temp_c"), self._fresh(sample, "rh_pct")
        leaf_c = self._fresh(sample, "leaf_temp_c")
        if air_c is None or rh_pct is None:
            return None
        dew_c = dew_point_c(air_c, rh_pct)
        coldest_c = air_c if leaf_c is None else min(air_c, leaf_c)
        if not self._begins_event(time, coldest_c - dew_c):
            return None
        today = time.astimezone(self._zone).date()
        at_risk = [each.name for each in self.diseases if each.season_year(today) is not None]
        self._in_event = bool(at_risk)
        if not at_risk:
            return None
        night = self._night_of(time)
        start, stage = (time, "again") if night == self._warned_night else (night, "first")
        self._warned_night = night
        return Alert(
            id=record_id(self._node_id, CONDENSATION, start, stage),
            time=time,
            node=self._node_id,
            kind="forecast",
            subject=CONDENSATION,
            level="moderate",
            message=(
                f"Condensation is near: the {'air is' if coldest_c == air_c else 'leaves are'} at "
                f"{coldest_c:.1f} °C and the dew point is {dew_c:.1f} °C. "
                "Vent or heat now to keep the leaves dry."
            ),
            evidence={
                "air_temp_c": air_c,
                "rh_pct": rh_pct,
                "leaf_temp_c": leaf_c,
                "dew_point_c": round(dew_c, 1),
                "diseases": list(at_risk),
            },
            valid_until=time + VALID_FOR,
        )

    def _fresh(self, sample: Sample, quantity: str) -> float | None:
        value = sample.values.get(quantity)
        if value is not None:
            self._latest[quantity] = sample.time, value
            return value
        latest = self._latest.get(quantity)
        return latest[1] if latest and sample.time - latest[0] <= FRESH_FOR else None

    def _begins_event(self, time: datetime, margin_c: float) -> bool:
        last, self._last_judged = self._last_judged, time
        if self._in_event:
            has_cleared = self._clear_since is not None and time - self._clear_since >= CLEAR_FOR
            self._in_event = not (has_cleared or (last is not None and self._is_stale(last, time)))
        self._clear_since = (self._clear_since or time) if margin_c >= CLEAR_C else None
        return margin_c <= NEAR_C and not self._in_event

    def _is_stale(self, last: datetime, time: datetime) -> bool:
        return time - last > SILENCE_ENDS_EVENT and self._night_of(time) != self._warned_night

    def _night_of(self, time: datetime) -> datetime:
        """The local noon at or before `time`, on a day of any length."""
        return next_local_hour(next_local_hour(time, 12, self._zone) - 1.5 * DAY, 12, self._zone)
