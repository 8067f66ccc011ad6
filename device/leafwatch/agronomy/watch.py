"""One disease of one block: its model runs while the crop has tissue to infect.

A season starts the model afresh. One that is watched all year is rebuilt at midwinter from the month before,
so that no state is much older than a year.
"""

from collections import deque
from collections.abc import Mapping
from datetime import date, datetime
from itertools import islice
from statistics import fmean

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.crops import GROWING, crop_stages, known_crops
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.infection.machine import Event, Explanation, InfectionPeriod
from leafwatch.agronomy.local_time import DAY
from leafwatch.agronomy.place import Place, last_midwinter
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.alert import Level
from leafwatch.records.hour import Hour
from leafwatch.text.wording import listed

_CARRIED_OVER_H = 30 * 24
_WEEK_H = 7 * 24


class Watch(Copyable):
    def __init__(self, disease: DiseaseSettings, place: Place) -> None:
        self.disease = disease
        self.in_season = True
        self.infection: InfectionPeriod | None = None
        self._place = place
        self._machine = disease.rules.machine(place)
        self._as_modelled: InfectionPeriod | None = None
        self._crops: Mapping[str, Growth] | None = None
        self._growth: Growth | None = None
        self._is_within_dates = True
        self._season: tuple[date | None, int | None] | None = None
        self._last_starts: dict[str, datetime] = {}  # by an event's stage
        self._recent: deque[Hour | None] = deque(maxlen=_CARRIED_OVER_H)  # None is a spray

    def step(self, hour: Hour, growth: Mapping[str, Growth]) -> Event | None:
        if growth is not self._crops:
            self._crops = growth
            self._begin_day(hour.start.astimezone(self._place.zone).date(), growth)
        self._recent.append(hour)
        if not self.in_season:
            return None
        event = self._machine.step(hour)
        if (infection := self._machine.infection) is not self._as_modelled and infection:
            self._follow(infection)
        if event:
            self._keep_distinct(event, hour)
            self._complete(event)
        return event

    def level(self) -> Level:
        return self._machine.level() if self.in_season else "none"

    def progress(self) -> float:
        return self._machine.progress() if self.in_season else 0

    def explain(self) -> Explanation:
        if self.in_season:
            return self._machine.explain()
        if not (self._is_within_dates and self._growth):
            return Explanation(f"out of season; it is watched {self.disease.describe_season()}")
        names = crop_stages(self._growth.crop)
        stages = [name for stage, name in names.items() if stage in self.disease.stages]
        is_whole_season = len(stages) == len(names.keys() & GROWING)
        first = "planting" if stages[:1] == ["planted"] else "".join(stages[:1])
        when = f"from {first} to harvest" if is_whole_season else f"during {listed(stages)}"
        state = (
            "" if self._growth.is_guess else f". {self._growth.describe(self._place.words).removesuffix('.')}"
        )
        return Explanation(f"out of season; it is watched {when}{state}")

    @property
    def rests_on_date(self) -> bool:
        """Whether a wrong date could make it miss an infection."""
        is_deciduous = any(known_crops()[crop].habit == "deciduous" for crop in self.disease.crops)
        return is_deciduous or self.disease.season_start is not None

    def spray(self) -> None:
        # The same spray may be told twice, and must not shorten the memory.
        if self.disease.rules.accumulates and self._recent and self._recent[-1] is not None:
            self._recent.append(None)
        self._machine.spray()

    def lose_cover(self) -> None:
        self._machine.lose_cover()

    def spray_interval_days(self) -> int | None:
        return self._machine.spray_interval_days() if self.in_season else None

    def _begin_day(self, today: date, crops: Mapping[str, Growth]) -> None:
        disease, place = self.disease, self._place
        own = [crops[name] for name in disease.crops]
        susceptible = [growth for growth in own if self._has_tissue(growth)]
        self._growth = growth = next(iter(susceptible or own), None)
        year = (
            disease.season_year(today, last_midwinter(place, today).isoformat()[5:])
            if place.date_known
            else 0
        )
        self._is_within_dates = year is not None
        self.in_season = self._is_within_dates and (bool(susceptible) or not own)
        if not self.in_season:
            self._season = None
            return
        planted = growth.began.get("planted") if growth else None
        season = (planted, year if disease.season_start or not planted else None)
        if season != self._season:
            starts_a_sum = disease.rules.accumulates and (planted or disease.season_start)
            self._restart(carries_over=self._season is not None and not starts_a_sum)
            self._season = season
        if growth:
            self._machine.begin_day(growth)

    def _has_tissue(self, growth: Growth) -> bool:
        possible = growth.possible
        if self.disease.season_start and growth.source != "entered":
            # The grower's dates say when the crop is in leaf, whatever the estimate.
            stages = list(known_crops()[growth.crop].degree_days)
            possible |= {*stages[: "dormant" in possible], *(stages[-1:] if "harvest" in possible else [])}
        # Stages that this crop does not have must not leave it unwatched.
        watched = crop_stages(growth.crop).keys() & self.disease.stages or GROWING
        return not possible.isdisjoint(watched)

    def _restart(self, carries_over: bool) -> None:
        self._machine = self.disease.rules.machine(self._place)
        hours = _CARRIED_OVER_H if carries_over else self.disease.rules.lead_in_h
        for hour in islice(self._recent, max(len(self._recent) - hours, 0), None):
            if hour is None:
                self._machine.spray()
            else:
                self._machine.step(hour)
        if not carries_over:
            self._machine.infection = None
        self._as_modelled = self._machine.infection

    def _follow(self, infection: InfectionPeriod) -> None:
        self._as_modelled = infection
        known = self.infection
        incubation = known.incubation if known and known.start == infection.start else self._days() * DAY
        self.infection = infection._replace(incubation=incubation)

    def _days(self) -> float:
        """Until symptoms show, if the weather stays as warm as in the last week."""
        fewest, most = self.disease.incubation_days
        week = islice(reversed(self._recent), _WEEK_H)
        temps = [hour.air_temp_c for hour in week if hour and hour.air_temp_c is not None]
        days = self.disease.rules.days_to_symptoms(fmean(temps)) if temps else 0
        return round(min(max(days, fewest), most), 1)

    def _keep_distinct(self, event: Event, hour: Hour) -> None:
        """A model rebuilt at midwinter may date a new event from the start of one that was told already."""
        if self._last_starts.get(event.stage) == event.start:
            event.start = hour.start
            if event.level == "high" and self.infection:
                self.infection = self.infection._replace(start=hour.start)
        self._last_starts[event.stage] = event.start

    def _complete(self, event: Event) -> None:
        evidence = event.explanation.evidence
        if self._growth:
            evidence |= {"stage": self._growth.stage, "stage_source": self._growth.source}
        if event.level == "high" and (infection := self.infection):
            event.infection = infection
            symptoms_from = infection.symptoms_from
            evidence |= {"grade": infection.grade, "symptoms_from": symptoms_from.isoformat()}
            if infection.kind:
                evidence["infection_kind"] = infection.kind
            event.explanation.sentence += f". Look for symptoms from {self._place.words.day(symptoms_from)}"
