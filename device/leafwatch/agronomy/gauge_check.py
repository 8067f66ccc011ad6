"""Doubts a rain gauge that counts nothing while the leaves stay wet through the middle of mild days.

Some models wait for rain, so a clogged gauge would silence them. Told that the rain is not known, they start
on any wetness. Dew and fog, which wet leaves without rain, rarely last through a mild noon.
"""

from dataclasses import replace
from datetime import datetime

from leafwatch.agronomy.sensor_checks import HUMID_RH_PCT, Doubt
from leafwatch.agronomy.site import Site
from leafwatch.records.hour import Hour

MIDDAY = range(11, 17)
MILD_C = 8
WET_MIDDAY_HOURS = 10


class GaugeCheck:
    def __init__(self, site: Site) -> None:
        self._zone, self._is_in_the_open = site.zone, site.setting == "field"
        self._wet_middays: list[datetime] = []  # since the gauge last counted
        self.doubt: Doubt | None = None

    def see(self, hour: Hour) -> Hour:
        """The hour as the models should take it."""
        if hour.rain_mm:
            self._wet_middays, self.doubt = [], None
        if hour.rain_mm != 0 or not self._is_in_the_open:
            return hour
        if self.doubt is None and self._looks_rainy(hour):
            self._wet_middays.append(hour.start)
            if len(self._wet_middays) == WET_MIDDAY_HOURS:
                message = (
                    f"The rain gauge has counted nothing while the leaves were wet for {WET_MIDDAY_HOURS} h "
                    "around noon. Any wetness is taken as rain until it counts again. "
                    "Clear its funnel, and pour water in to test it."
                )
                self.doubt = Doubt("no-rain", self._wet_middays[0], message, {})
        return replace(hour, rain_mm=None) if self.doubt else hour

    def _looks_rainy(self, hour: Hour) -> bool:
        if not hour.wet or (hour.rh_pct or 0) < HUMID_RH_PCT or (hour.air_temp_c or 0) < MILD_C:
            return False
        return hour.start.astimezone(self._zone).hour in MIDDAY
