"""An infection keeps the id under which it was told, and nothing is told twice.

An id is made from the hour in which the infection began. A spray that is logged late or taken back, imported
weather, a clock that is set, a block's new name and a new release can all change that. So a recomputed
infection takes the id of the sent alert whose hours it overlaps.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, timezone

from leafwatch.agronomy.infection.machine import INFECTED, InfectionPeriod
from leafwatch.agronomy.site import Site
from leafwatch.base.times import parse_time
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR

# Ends the id of a second alert, which says that a protected infection has gone on to meet bare leaves.
BARE = "/bare"


class Sent:
    """A stored alert, with its times moved by `shift` if the clock has been set since."""

    def __init__(self, alert: Alert, shift: timedelta = timedelta()) -> None:
        self.alert = alert
        times = (min(_since(alert), alert.time - HOUR), alert.time, alert.valid_until)
        self._start, self.time, self._valid_until = (each.astimezone(timezone.utc) + shift for each in times)

    def overlaps(self, start: datetime, time: datetime, end: datetime) -> bool:
        """Whether it is about these hours. What is complete only after the alert has expired is news."""
        return self._start < end and time < self._valid_until and min(start, time - HOUR) < self.time

    def is_about(self, kind: object) -> bool:
        """Whether it told an infection like this one. A wetting is not the sum or week that it lies in."""
        kinds = {kind, self.alert.evidence.get("infection_kind")}
        return _has_infection(self.alert) and (
            len(kinds) == 1 or kinds.isdisjoint(["spray-due", "favourable"])
        )

    def says(self, alert: Alert) -> bool:
        """Whether it has told all that this alert would."""
        own = self.alert
        return (
            own.level in (alert.level, "high")
            and (not _has_infection(alert) or self.is_about(alert.evidence.get("infection_kind")))
            and own.evidence.get("fault") == alert.evidence.get("fault")
            and ("sprayed" in alert.evidence or "sprayed" not in own.evidence)
            and self.overlaps(_since(alert), alert.time, alert.time)
        )


class Identities:
    """The ids of one block's infections."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._sent: dict[str, list[Sent]] = {}  # by subject
        self._adopted: dict[tuple[str, datetime], str] = {}  # by disease and start

    def recall(self, sent: Iterable[Sent], periods: Mapping[str, Sequence[InfectionPeriod]]) -> None:
        for each in sent:
            self._sent.setdefault(each.alert.subject, []).append(each)
        for disease, its_periods in periods.items():
            self.adopt(disease, its_periods)

    def adopt(self, disease: str, periods: Sequence[InfectionPeriod]) -> None:
        """Gives each sent id to one of these infections at most: the one that was complete nearest to it."""
        pairs = [
            (abs(each.time - period.time), each.alert.id.removesuffix(BARE), period.first_start)
            for each in self._sent.get(disease, ())
            for period in periods
            if each.overlaps(period.first_start, period.time, period.end) and each.is_about(period.kind)
        ]
        for _, sent_id, start in sorted(pairs):
            if sent_id not in self._adopted.values():
                self._adopted.setdefault((disease, start), sent_id)

    def of(self, disease: str, start: datetime) -> str:
        """The id of the infection that first began at `start`."""
        if adopted := self._adopted.get((disease, start)):
            return adopted
        own = self._site.record_id(disease, start, INFECTED)
        while own in self._adopted.values():  # the clock has gone back, or one infection has become two
            own += "/again"
        return own

    def untold(self, alerts: Iterable[Alert]) -> list[Alert]:
        """The alerts that say something new, each under the id that its infection has now.

        A warning that an infection has followed says nothing.
        """
        alerts = list(alerts)
        infected = {alert.subject: alert.time for alert in alerts if alert.level == "high"}
        return [
            self.renamed(alert)
            for alert in alerts
            if _has_infection(alert) or alert.time >= infected.get(alert.subject, alert.time)
            if not any(each.says(alert) for each in self._sent.get(alert.subject, ()))
        ]

    def renamed(self, alert: Alert) -> Alert:
        if not _has_infection(alert):
            return alert
        its_id = self.of(alert.subject, _since(alert)) + BARE * alert.id.endswith(BARE)
        return alert.model_copy(update={"id": its_id})


def _has_infection(alert: Alert) -> bool:
    return alert.level == "high" or "grade" in alert.evidence


def _since(alert: Alert) -> datetime:
    since = alert.evidence.get("since")
    return parse_time(since) if isinstance(since, str) else alert.time
