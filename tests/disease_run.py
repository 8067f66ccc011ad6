"""Runs one disease's model, within its crop's season, over some hours."""

from collections import namedtuple
from datetime import timezone
from functools import cache
from zoneinfo import ZoneInfo

from leafwatch.agronomy.growth import Stages
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.watch import Watch
from leafwatch.agronomy.wetness import WetnessJudge, rule_estimator
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR
from leafwatch.tables.weather import read_weather
from tests import needs
from tests.infection_weather import NOON, timed

Raised = namedtuple("Raised", "id time level codes reasons evidence valid_until")
State = namedtuple("State", "level progress codes")


def place(zone=timezone.utc, setting="field", **more):
    return Site("n1", None, zone, setting, [], **more)


class Run:
    """`sprays` are the hours at whose start one is made, and `entries` the grower's stages."""

    def __init__(self, model, hours, start=NOON, site=None, sprays=(), entries=(), **settings):
        disease, site = DiseaseSettings(model=model, **settings), site or place()
        self.stages, self.watch = Stages([disease], site, entries), Watch(disease, site)
        self.alerts, latest = [], {}
        for hour in timed(hours, start) if start else hours:
            if hour.start in sprays:
                self.watch.spray()
            if event := self.watch.step(hour, self.stages.step(hour)):
                self.alerts.append(raised(event, hour.start + HOUR))
            if self.watch.infection:
                latest[self.watch.infection.start] = self.watch.infection
        self.infections = list(latest.values())
        self.grades = [infection.grade for infection in self.infections]
        self.risk = State(
            self.watch.level(), round(self.watch.progress(), 3), codes(self.watch.explain().reasons)
        )
        self.levels = [alert.level for alert in self.alerts]
        self.high = [alert for alert in self.alerts if alert.level == "high"]


def codes(reasons):
    return [reason.code for reason in reasons]


def raised(event, time):
    reasons = [event.headline, *event.explanation.reasons]
    evidence = event.explanation.evidence
    return Raised(
        (event.start, event.stage),
        time,
        event.level,
        codes(reasons),
        reasons,
        evidence,
        time + event.valid_for,
    )


ZURICH = ZoneInfo("Europe/Zurich")
CHANGINS = place(ZURICH, latitude=46.4, longitude=6.23)


def entered(stage, time, crop=None):
    return StageEntry(time, stage, crop)


def judged_hours(path, zone=None):
    judge = WetnessJudge("field", rule_estimator("field"))
    return [hour for hour, _ in judge.judge(read_weather(path, zone).hours())]


@cache
def changins(year):
    return judged_hours(needs.real_data(f"wetness/changins_ch_{year}.csv"), ZURICH)
