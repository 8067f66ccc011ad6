"""A block that has been through made-up weather."""

from datetime import timezone

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from tests.infection_weather import NOON, timed


def site(*models, name=None, zone=timezone.utc, setting="field", **fields):
    diseases = [each if isinstance(each, DiseaseSettings) else DiseaseSettings(model=each) for each in models]
    return Site("n1", name, zone, setting, diseases, **fields)


class Stepped:
    """`hours` are judged ones. `now` is the end of the last."""

    def __init__(self, site, hours, sprays=(), start=NOON, stages=()):
        self.block = Block(site, sprays=sprays, stages=stages)
        self.alerts = [alert for hour in timed(hours, start) for alert in self.block.restore(hour).alerts]
        self.now = start + len(hours) * HOUR

    def outlook(self, hours):
        return self.block.outlook([forecast(hours, self.now)], self.now)

    def advice(self, ahead=None):
        (advice,) = self.block.advice(self.now, self.outlook(ahead) if ahead else None).values()
        return advice


def forecast(hours, issued):
    """It has the hours' weather, and nothing of their wetness."""
    ahead = (
        Hour(each.start, each.air_temp_c, rh_pct=each.rh_pct, rain_mm=each.rain_mm or 0, wind_ms=each.wind_ms)
        for each in timed(hours, issued)
    )
    return Forecast(issued, tuple(ahead))
