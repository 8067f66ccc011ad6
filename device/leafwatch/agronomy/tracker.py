"""Steps the growth stages, the sprays' cover and every watched disease's model, and keeps their infections.

The state is a function of the last `MEMORY` of hours, so a restart that replays them arrives at the same one.
"""

from collections.abc import Iterable
from copy import copy
from datetime import datetime

from leafwatch.agronomy.cover import Cover, Protection
from leafwatch.agronomy.growth import Stages
from leafwatch.agronomy.identities import Identities
from leafwatch.agronomy.infection.machine import Event, InfectionPeriod
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.watch import Watch
from leafwatch.base.times import DAY
from leafwatch.records.diary import Diary
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection

MEMORY = 400 * DAY
# No model joins wettings that are further apart.
_GROWS_WITHIN = 4 * DAY
# The kind of period in which a sum reached its threshold. It has no one hour that a spray could cure.
SPRAY_DUE = "spray-due"

Events = list[tuple[DiseaseSettings, Event]]


class RiskTracker:
    """The tracker takes every hour in turn, judged or unrecorded."""

    def __init__(self, site: Site, diary: Diary) -> None:
        self.site = site
        self.stages = Stages(site.diseases, site)
        self.cover = Cover(site)
        self.watches = [Watch(disease, site) for disease in site.diseases]
        self.periods: dict[str, list[InfectionPeriod]] = {disease.name: [] for disease in site.diseases}
        self.ids = Identities(site)
        self.start: datetime | None = None
        self.end: datetime | None = None
        self.worsenings = 0  # how often an infection has begun or risen in grade
        self._growing: dict[Watch, list[InfectionPeriod]] = {}  # those whose last infection may yet grow
        self._records: dict[str, tuple[object, Infection]] = {}  # by id, with what each was made from
        self.enter(diary)

    def enter(self, diary: Diary) -> None:
        self.diary = diary
        self.cover.enter(diary.sprays)
        self.stages.enter(diary.stages)

    def copy(self, now: datetime | None = None) -> "RiskTracker":
        """A tracker that goes its own way, with no past infections, and no sprays after `now` if given."""
        twin = copy(self)
        twin.stages, twin.watches = self.stages.copy(), [watch.copy() for watch in self.watches]
        twin.cover = self.cover.copy(now)
        twin.periods, twin._growing = {name: [] for name in self.periods}, {}
        twin.ids, twin._records = Identities(self.site), {}
        return twin

    def step(self, hour: Hour) -> Events:
        self.start, self.end = self.start or hour.start, hour.start + HOUR
        yesterday, growth = self.stages.growth, self.stages.step(hour)
        if growth is not yesterday:
            self._begin_day(hour.start)
        self.cover.step(hour)
        bare = self.apply_cover(self.watches, hour.start)
        events: Events = []
        for watch in self.watches:
            event = watch.step(hour, growth) or (self._call_again(watch) if watch in bare else None)
            if event and (event.infection is None or self._record(watch, event, event.infection)):
                events.append((watch.disease, event))
        for watch, periods in self._growing.items():
            latest = watch.infection
            if latest is not periods[-1] and latest and latest.start == periods[-1].start:
                self.worsenings += latest.grade != periods[-1].grade
                periods[-1] = latest
        return events

    def _begin_day(self, start: datetime) -> None:
        traits = self.diary.traits_at(start + DAY)
        for watch in self.watches:
            watch.know_traits(traits)
        self._growing = {
            watch: each for watch, each in self._growing.items() if start - each[-1].end < _GROWS_WITHIN
        }

    def apply_cover(self, watches: Iterable[Watch], hour_start: datetime) -> list[Watch]:
        """Tells these watches of that hour's sprays, and returns those whose cover has just ended."""
        if not self.cover.may_change_at(hour_start):
            return []
        sprayed, lapsed = self.cover.sprayed_in(hour_start), self.cover.lapsed_by(hour_start)
        bare = []
        for watch in watches:
            if watch.disease.name in sprayed:
                watch.spray()
            if watch.disease.name in lapsed:
                watch.lose_cover()
                bare.append(watch)
        return bare

    def _call_again(self, watch: Watch) -> Event | None:
        due = watch.infection
        is_due = due and due.kind == SPRAY_DUE and watch.progress() >= 1
        return watch.call_again(due) if due and is_due and self._protection(watch.disease, due) else None

    def _record(self, watch: Watch, event: Event, new: InfectionPeriod) -> bool:
        """Keeps a new infection, and says whether it is worth an alert.

        Where a protected wetting outlasts its cover and infects again, the two are one infection.
        """
        disease, periods = watch.disease, self.periods[watch.disease.name]
        resumes = (
            bool(periods) and periods[-1].start == new.resumes and self._protection(disease, periods[-1])
        )
        event.infection = new = watch.amend(resumes=periods.pop().first_start if resumes else None)
        periods.append(new)
        self._growing[watch] = periods
        self.ids.adopt(disease.name, [new])
        self.worsenings += 1
        return not (resumes and self._protection(disease, new))

    def _protection(self, disease: DiseaseSettings, period: InfectionPeriod) -> Protection | None:
        return self.cover.protecting(disease, period.settled or period.time)

    def apply_sprays(self, hour_start: datetime) -> None:
        """Starts afresh the sums that were sprayed against in that hour. Doing so twice changes nothing."""
        if names := self.cover.sprayed_in(hour_start):
            for watch in self.watches:
                if watch.disease.name in names:
                    watch.spray()

    def progress(self) -> dict[str, float | None]:
        return {
            watch.disease.name: None if watch.level() == "unknown" else round(watch.progress(), 3)
            for watch in self.watches
        }

    def infection(self, disease: DiseaseSettings, period: InfectionPeriod, now: datetime) -> Infection:
        """The period as a record, with what the sprays up to `now` have done about it."""
        settled = period.settled or period.time
        protection = self._protection(disease, period)
        is_curable = not protection and period.kind not in (SPRAY_DUE, "favourable")
        cure = self.cover.curing(disease, period.start, settled, now) if is_curable else None
        met_by = protection or cure
        its_id = self.ids.of(disease.name, period.first_start)
        # Each assessment looks at the same infections of the last weeks.
        basis = period, met_by and met_by.spray, not protection
        if (known := self._records.get(its_id)) and known[0] == basis:
            return known[1]
        infection = Infection(
            id=its_id,
            block=self.site.block,
            disease=disease.name,
            start=period.start,
            time=period.time,
            end=period.end,
            grade=period.grade,
            kind=period.kind,
            wet_hours=period.wet_h,
            mean_temp_c=period.temp_c,
            rain_mm=period.rain_mm,
            cover="protected" if protection else "cured" if cure else "unprotected",
            sprayed=met_by.spray.time if met_by else None,
            product=met_by.spray.product.name or None if met_by else None,
            symptoms_from=period.symptoms_from,
            settled=period.settled,
            wetness_source=period.wetness_source,
        )
        self._records[its_id] = basis, infection
        return infection

    def infections(self, now: datetime) -> list[Infection]:
        every = (
            self.infection(disease, period, now)
            for disease in self.site.diseases
            for period in self.periods[disease.name]
        )
        return sorted(every, key=lambda infection: infection.time)
