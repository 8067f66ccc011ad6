"""One disease of one block: its model runs while the crop has tissue to infect.

A season starts the model afresh. One that is watched all year is rebuilt at midwinter from the month before,
so that no state is much older than a year.
"""

from collections import deque
from collections.abc import Mapping
from datetime import date, datetime
from itertools import islice, takewhile
from statistics import fmean
from typing import Any, Literal, get_args

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.crops import GROWING, crop_stages, known_crops
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.infection.machine import SHORT_GAP_H, Event, Explanation, InfectionPeriod
from leafwatch.agronomy.place import Place, last_midwinter
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.alert import Level
from leafwatch.records.diary import LastYear, Resistance, Traits
from leafwatch.records.hour import HOUR, Hour

_CARRIED_OVER_H = 30 * 24
_WEEK_H = 7 * 24
_WORST_YEAR_FIRST: tuple[LastYear | None, ...] = ("much", "some", None, "none")
_STANDS = {
    "light": "light-infection-stands",
    "moderate": "moderate-infection-stands",
    "severe": "severe-infection-stands",
}
NEED_NAMES = {"wet": "leaf wetness", "air_temp_c": "temperature", "rh_pct": "humidity"}


class Watch(Copyable):
    def __init__(self, disease: DiseaseSettings, place: Place) -> None:
        self.disease = disease
        self.in_season = True
        self.growth: Growth | None = None
        self.traits: Mapping[str, Traits] = {}  # by crop
        self._place = place
        self._machine = disease.rules.machine(place)
        self._crops: Mapping[str, Growth] | None = None
        self._is_within_dates = True
        self._season: tuple[date | None, int | None] | None = None
        self._last_starts: dict[str, datetime] = {}  # by an event's stage
        self._recent: deque[Hour] = deque(maxlen=_CARRIED_OVER_H)
        self._sprayed_after: set[datetime] = set()  # the starts of those hours

    @property
    def infection(self) -> InfectionPeriod | None:
        """The season's latest infection."""
        return self._machine.infection

    def step(self, hour: Hour, growth: Mapping[str, Growth]) -> Event | None:
        if growth is not self._crops:
            self._crops = growth
            self._begin_day(hour.start.astimezone(self._place.zone).date(), growth)
        self._recent.append(hour)
        if self.in_season and (event := self._machine.step(hour)):
            self._keep_distinct(event, hour)
            return self._completed(event)
        return None

    def level(self) -> Level:
        """The model's level, unless the last hour was not recorded. An infection outlasts a short gap."""
        if not self.in_season:
            return "none"
        level, lacking = self._machine.level(), self.disease.rules.lacking
        if self._recent and lacking(self._recent[-1]):
            last_hours = islice(reversed(self._recent), SHORT_GAP_H + 1)
            return "unknown" if level != "high" or all(map(lacking, last_hours)) else level
        return level

    def progress(self) -> float:
        return self._machine.progress() if self.in_season else 0

    def explain(self) -> Explanation:
        if not self.in_season:
            return Explanation(self._why_out_of_season())
        explanation, infection, level = self._machine.explain(), self.infection, self._machine.level()
        if self._recent and (lacking := self.disease.rules.lacking(self._recent[-1])):
            names = [NEED_NAMES.get(need) or QUANTITIES[need].label for need in lacking]
            gap = Reason("hour-lacks-readings", quantities=names)
            explanation.reasons = [gap, *(explanation.reasons if level != "none" else ())]
        if infection and infection.kind not in ("spray-due", "favourable"):
            if level == "high":
                explanation.reasons.insert(0, Reason(_STANDS[infection.grade], time=infection.time))
            elif level == "none":
                explanation.reasons.append(Reason("last-infection-day", day=infection.time))
        return explanation

    @property
    def rests_on_date(self) -> bool:
        """Whether a wrong date could make it miss an infection."""
        is_deciduous = any(known_crops()[crop].habit == "deciduous" for crop in self.disease.crops)
        return is_deciduous or self.disease.season_start is not None

    def know_traits(self, traits: Mapping[str, Traits]) -> None:
        if traits != self.traits:
            self.traits = traits
            self._tell_traits()

    def spray(self) -> None:
        if self._recent:
            self._sprayed_after.add(self._recent[-1].start)
        self._machine.spray()

    def lose_cover(self) -> None:
        self._machine.lose_cover()

    def call_again(self, due: InfectionPeriod) -> Event:
        """Calls for the spray that fell due under a cover, now that the cover has ended."""
        now = self._recent[-1].start + HOUR
        return self._completed(self._machine.infect(due._replace(time=now, end=now, resumes=due.start)))

    def amend(self, **fields: Any) -> InfectionPeriod:
        """Changes the latest infection. The model keeps these fields as it prolongs it."""
        assert self._machine.infection
        self._machine.infection = self._machine.infection._replace(**fields)
        return self._machine.infection

    def spray_interval_days(self) -> int | None:
        return self._machine.spray_interval_days() if self.in_season else None

    def spores_waiting(self) -> float | None:
        return self._machine.spores_waiting() if self.in_season else None

    @property
    def is_wetting(self) -> bool:
        """Whether the leaves are wet, and on the way to an infection."""
        return bool(self._recent and self._recent[-1].wet) and self.level() in ("low", "moderate")

    def _begin_day(self, today: date, crops: Mapping[str, Growth]) -> None:
        disease, place = self.disease, self._place
        own = [crops[name] for name in disease.crops]
        susceptible = [growth for growth in own if self._has_tissue(growth)]
        self.growth = growth = next(iter(susceptible or own), None)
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

    def _tell_traits(self) -> None:
        """Of several crops, the one most at risk counts."""
        name, crops = self.disease.name, [self.traits.get(crop) for crop in self.disease.crops]
        resistances = {each.resistance.get(name, "susceptible") if each else "susceptible" for each in crops}
        last_years = {each and each.last_year.get(name) for each in crops}
        self._machine.know_crop(
            next((each for each in get_args(Resistance) if each in resistances), "susceptible"),
            next((each for each in _WORST_YEAR_FIRST if each in last_years), None),
        )

    def _has_tissue(self, growth: Growth) -> bool:
        possible = growth.possible
        if self.disease.season_start and growth.source != "entered":
            # The grower's dates say when the crop is in leaf, whatever the estimate.
            stages = list(known_crops()[growth.crop].degree_days)
            possible |= {*stages[: "dormant" in possible], *(stages[-1:] if "harvest" in possible else [])}
        # Stages that this crop does not have must not leave it unwatched.
        watched = crop_stages(growth.crop).keys() & self.disease.stages or GROWING
        return not possible.isdisjoint(watched)

    def _why_out_of_season(self) -> list[Reason]:
        growth, dates = self.growth, self.disease.season_dates
        if dates and not self._is_within_dates:
            return [Reason("out-of-season-dates", first=dates[0], last=dates[1])]
        if growth is None:
            return []
        names = crop_stages(growth.crop)
        stages = [name for stage, name in names.items() if stage in self.disease.stages]
        if stages and len(stages) < len(names.keys() & GROWING):
            reason = Reason("out-of-season-stages", stages=stages)
        else:
            reason = Reason(
                "out-of-season-until", first="planting" if "planted" in names else names["bud-break"]
            )
        return [reason] if growth.is_guess else [reason, growth.reason]

    def _restart(self, carries_over: bool) -> None:
        last, self._machine = self.infection, self.disease.rules.machine(self._place)
        self._tell_traits()
        hours = _CARRIED_OVER_H if carries_over else self.disease.rules.lead_in_h
        for hour in islice(self._recent, max(len(self._recent) - hours, 0), None):
            self._machine.step(hour)
            if hour.start in self._sprayed_after:
                self._machine.spray()
        if not carries_over:
            self._machine.infection = None
        elif last and self.infection and self.infection.start == last.start:
            self._machine.infection = last

    def _days_to_symptoms(self) -> float:
        """The incubation, if the weather stays as warm as in the last week."""
        fewest, most = self.disease.incubation_days
        week = islice(reversed(self._recent), _WEEK_H)
        temps = [hour.air_temp_c for hour in week if hour.air_temp_c is not None]
        days = self.disease.rules.days_to_symptoms(fmean(temps)) if temps else 0
        return round(min(max(days, fewest), most), 1)

    def _wetness_source(self, start: datetime) -> Literal["measured", "estimated"] | None:
        """Whether a sensor saw most wet hours since `start`. None for a model that does not rest on them.

        A model of humid hours was made for the open. Under cover, only a wet sensor bears it out.
        """
        needs = self.disease.needs
        if "wet" not in needs and ("rh_pct" not in needs or self._place.setting == "field"):
            return None
        hours = takewhile(lambda hour: hour.start >= start, reversed(self._recent))
        measured = [hour.wetness_source == "measured" for hour in hours if hour.wet]
        return "measured" if measured and fmean(measured) >= 0.5 else "estimated"

    def _keep_distinct(self, event: Event, hour: Hour) -> None:
        """A model rebuilt at midwinter may date a new event from the start of one that was told already."""
        if self._last_starts.get(event.stage) == event.start:
            event.start = hour.start
            if event.infection:
                self.amend(start=hour.start)
        self._last_starts[event.stage] = event.start

    def _completed(self, event: Event) -> Event:
        evidence = event.explanation.evidence
        if self.growth:
            evidence |= {"stage": self.growth.stage, "stage_source": self.growth.source}
        if event.infection:
            source = event.infection.wetness_source or self._wetness_source(event.infection.start)
            infection = self.amend(incubation=self._days_to_symptoms() * DAY, wetness_source=source)
            event.infection = infection
            evidence |= {"grade": infection.grade, "symptoms_from": infection.symptoms_from.isoformat()}
            if infection.kind:
                evidence["infection_kind"] = infection.kind
            if source:
                evidence["wetness_source"] = source
            look = [Reason("symptoms-show-from", day=infection.symptoms_from)]
            event.explanation.reasons += self.disease.how_to_scout if infection.kind == "favourable" else look
        return event
