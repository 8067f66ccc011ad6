"""Warns a greenhouse of dew from single samples, while venting or heating can still prevent it.

The risk begins when the leaves or the air come near the dew point, and ends when they have stayed well clear
of it for a while. The state follows every such event, but a night, noon to noon, has one warning at most.
The warning takes the night's id, so a watch that restarts arrives at the same one.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import JsonValue

from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.agronomy.site import Site
from leafwatch.base.psychrometrics import dew_point_c, humidity_deficit_g_m3, vpd_kpa
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.records.alert import Alert, Level
from leafwatch.records.condensation import Condensation
from leafwatch.records.hour import HOUR, Sample

NEAR_C = 2.0
CLEAR_C = 3.0
CLEAR_FOR = timedelta(minutes=30)
# Sensors are polled one by one: a reading is set against another sensor's for this long.
FRESH_FOR = timedelta(minutes=25)
UNKNOWN_AFTER = HOUR
SILENCE_ENDS_EVENT = 6 * HOUR
VALID_FOR = 2 * HOUR


def dew_margin_c(air_c: float, rh_pct: float, leaf_c: float | None = None) -> float:
    """How far the colder of air and leaves is above the dew point."""
    return (air_c if leaf_c is None else min(air_c, leaf_c)) - dew_point_c(air_c, rh_pct)


class _Air(NamedTuple):
    margin_c: float
    air_c: float
    rh_pct: float
    leaf_c: float | None


class CondensationWatch:
    """`last_alert` is the block's last one on condensation before a restart."""

    def __init__(self, site: Site, last_alert: Alert | None = None) -> None:
        self._site = site
        self._air: _Air | None = None
        self._latest: dict[str, dict[str, tuple[datetime, float]]] = {
            quantity: {} for quantity in ("air_temp_c", "rh_pct", "leaf_temp_c")
        }
        self._changed = self._last_judged = self._restarted_after = last_alert.time if last_alert else None
        self._warned_night = self._night_in(last_alert) if last_alert else None
        self._at_risk = self._event_is_warned = last_alert is not None and last_alert.level != "none"
        self._clear_since: datetime | None = None

    def state(self, now: datetime, is_empty: bool) -> Condensation:
        """An empty house has no leaves at risk."""
        block, last, air = self._site.block, self._last_judged, self._air
        if last is None or self._changed is None or abs(now - last) > UNKNOWN_AFTER:
            self._changed = self._changed or now
            return Condensation(time=last or self._changed, block=block, at_risk=None)
        return Condensation(
            time=self._changed,
            block=block,
            at_risk=self._at_risk and not is_empty,
            deficit_kpa=round(vpd_kpa(air.air_c, air.rh_pct), 2) if air else None,
            deficit_g_m3=round(humidity_deficit_g_m3(air.air_c, air.rh_pct), 1) if air else None,
        )

    def see(self, sample: Sample) -> None:
        time, seen_until = sample.time, self._restarted_after
        is_seen = seen_until and seen_until - HOUR <= time <= seen_until
        if not is_seen and (air := self._nearest_to_dew(sample)):
            self._air = air
            self._follow(time, air.margin_c)

    def due_alert(self, diseases: Sequence[str]) -> Alert | None:
        """The night's warning, or the all-clear that ends it. `diseases` are those that dew would favour."""
        time, air = self._last_judged, self._air
        if time is None or air is None:
            return None
        if self._at_risk and diseases:
            return None if self._event_is_warned else self._warn(time, air, diseases)
        if self._event_is_warned and self._warned_night and not self._at_risk:
            self._event_is_warned = False
            return self._alert(time, self._warned_night, "none", Reason("dew-has-passed"), air)
        return None

    def _nearest_to_dew(self, sample: Sample) -> _Air | None:
        """The most humid sensor decides, with its own temperature if it has one."""
        for quantity, by_sensor in self._latest.items():
            if quantity in sample.values:
                by_sensor[sample.sensor] = sample.time, sample.values[quantity]
        oldest = sample.time - FRESH_FOR
        temps, humidities, leaves = (
            {sensor: value for sensor, (time, value) in by_sensor.items() if oldest <= time <= sample.time}
            for by_sensor in self._latest.values()
        )
        if not temps or not humidities:
            return None
        sensor = max(humidities, key=humidities.__getitem__)
        air_c, leaf_c = temps.get(sensor, max(temps.values())), min(leaves.values(), default=None)
        return _Air(dew_margin_c(air_c, humidities[sensor], leaf_c), air_c, humidities[sensor], leaf_c)

    def _follow(self, time: datetime, margin_c: float) -> None:
        last, self._last_judged = self._last_judged, time
        if last is None or (time - last > SILENCE_ENDS_EVENT and self._night_of(time) != self._warned_night):
            self._at_risk = self._event_is_warned = False
            self._changed = time
        self._clear_since = (self._clear_since or time) if margin_c >= CLEAR_C else None
        has_cleared = self._clear_since is not None and time - self._clear_since >= CLEAR_FOR
        at_risk = margin_c <= NEAR_C or (self._at_risk and not has_cleared)
        if at_risk != self._at_risk:
            self._at_risk, self._changed = at_risk, time

    def _warn(self, time: datetime, air: _Air, diseases: Sequence[str]) -> Alert | None:
        night = self._night_of(time)
        if night == self._warned_night:
            return None
        self._warned_night, self._event_is_warned = night, True
        dew_c = dew_point_c(air.air_c, air.rh_pct)
        reason = Reason(
            "dew-near-leaves" if air.leaf_c is not None and air.leaf_c < air.air_c else "dew-near-air",
            temp_c=round(dew_c + air.margin_c, 2),
            dew_c=round(dew_c, 2),
        )
        return self._alert(time, night, "moderate", reason, air, diseases=list(diseases))

    def _alert(
        self, time: datetime, night: datetime, level: Level, reason: Reason, air: _Air, **more: JsonValue
    ) -> Alert:
        site = self._site
        return Alert(
            id=site.record_id(CONDENSATION, night, "clear" if level == "none" else "first"),
            time=time,
            node=site.node_id,
            block=site.block,
            kind="forecast",
            subject=CONDENSATION,
            level=level,
            reasons=[reason],
            evidence={
                "air_temp_c": air.air_c,
                "rh_pct": air.rh_pct,
                "leaf_temp_c": air.leaf_c,
                "dew_point_c": round(dew_point_c(air.air_c, air.rh_pct), 1),
                "night": night.isoformat(),
                **more,
            },
            valid_until=time + VALID_FOR,
        )

    def _night_in(self, alert: Alert) -> datetime:
        """An all-clear may come after noon, and belongs to the night that was warned."""
        night = alert.evidence.get("night")
        return datetime.fromisoformat(night) if isinstance(night, str) else self._night_of(alert.time)

    def _night_of(self, time: datetime) -> datetime:
        """The local noon at or before `time`, on a day of any length."""
        zone = self._site.zone
        return next_local_hour(next_local_hour(time, 12, zone) - 1.5 * DAY, 12, zone)
