"""A block that has been through made-up weather."""

from collections import namedtuple
from datetime import timezone

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.products import product_named
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_spray, make_traits
from leafwatch.base.times import EPOCH
from leafwatch.records.diary import Diary
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from tests.infection_weather import NOON, timed

# A spray as a grower would log it.
Logged = namedtuple("Logged", "time disease protects_days product crop", defaults=[None] * 4)


def site(*models, name=None, zone=timezone.utc, setting="field", **fields):
    diseases = [each if isinstance(each, DiseaseSettings) else DiseaseSettings(model=each) for each in models]
    return Site("n1", name, zone, setting, diseases, **fields)


def diary(site, *entries):
    """Of the site's traits and these entries, of which sprays may be `Logged` ones."""

    def spray(time, disease, protects_days, product, crop):
        against = [disease] if disease else []
        return make_spray(product_named(product, site.products), site, time, against, crop, protects_days)

    made = (spray(*each) if isinstance(each, Logged) else each for each in entries)
    return Diary.of([*make_traits(site, EPOCH), *made])


class Stepped:
    """`hours` are judged ones. `now` is the end of the last."""

    def __init__(self, site, hours, sprays=(), start=NOON, stages=()):
        self.block = Block(site, diary=diary(site, *sprays, *stages))
        self.alerts = [alert for hour in timed(hours, start) for alert in self.block.restore(hour).alerts]
        self.now = start + len(hours) * HOUR

    def outlook(self, hours):
        return self.block.outlook([forecast(hours, self.now)], self.now)

    def assess(self, ahead=None):
        return self.block.assess(self.now, self.outlook(ahead) if ahead else None)

    def advice(self, ahead=None):
        (advice,) = self.assess(ahead).advice.values()
        return advice


def codes(reasons):
    return {each.code for each in reasons}


def forecast(hours, issued):
    """It has the hours' weather, and nothing of their wetness."""
    ahead = (
        Hour(each.start, each.air_temp_c, rh_pct=each.rh_pct, rain_mm=each.rain_mm or 0, wind_ms=each.wind_ms)
        for each in timed(hours, issued)
    )
    return Forecast(issued, tuple(ahead))
