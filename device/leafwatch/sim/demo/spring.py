"""The demo's synthetic weather: a dry day in spring, one rainy night, and a forecast that saw it coming."""

from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo

from leafwatch.agronomy.place import rough_latitude
from leafwatch.agronomy.site import Site
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.sim.weather import synthetic_weather

_NEVER = 10**7  # days between wet nights


@dataclass(frozen=True)
class Spring:
    zone: tzinfo

    @property
    def start(self) -> datetime:
        """At 07:00 on the last 4 May, or 4 November in the south."""
        now = datetime.now(self.zone)
        day = datetime(
            now.year,
            5 if (rough_latitude(Site("demo", None, self.zone, "field", ())) or 0) >= 0 else 11,
            4,
            7,
            tzinfo=self.zone,
        )
        return (day if day < now else day.replace(year=now.year - 1)).astimezone(timezone.utc)

    @property
    def sprayed(self) -> datetime:
        return self.start + 4 * HOUR

    @property
    def end(self) -> datetime:
        return self.start + 26 * HOUR

    def at(self, time: datetime) -> dict[str, float]:
        is_first_night = self.start <= time < self.end
        return synthetic_weather(time.astimezone(self.zone), wet_every_days=1 if is_first_night else _NEVER)

    def forecast(self) -> Forecast:
        def hour(start: datetime) -> Hour:
            air = self.at(start + HOUR / 2)
            return Hour(start, air["air_temp_c"], rh_pct=air["rh_pct"], rain_mm=0.5 * (air["rh_pct"] > 90))

        return Forecast(self.start, tuple(hour(self.start + count * HOUR) for count in range(96)))
