"""Apple scab's primary season: ascospores ripen in fallen leaves from green tip, and rain releases them.

Where days or rain went unrecorded, the ripe share is only the least that it can be. It can then still end the
season, but never make an infection lighter.
"""

from datetime import date, datetime
from statistics import NormalDist

from pydantic import Field

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.infection.machine import Event, Explanation, InfectionKind
from leafwatch.agronomy.infection.wet_period import WetPeriod, WetPeriodMachine, WetPeriodParameters
from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.records.hour import Hour
from leafwatch.records.infection import GRADES, Grade

_DAYLIGHT_HOURS = range(6, 20)
# Until the season is over, some are always left.
_SOME_SPORES = 1e-4


class Ascospores(Settings):
    half_ripe_dd: float = Field(gt=0, description="Degree-days above 0 °C from green tip that ripen half.")
    spread_dd: float = Field(gt=0, description="The standard deviation of their ripening.")
    dry_day_mm: float = Field(description="A day with less rain is dry,")
    dry_days: int = Field(ge=1, description="and ripening rests after so many in a row.")
    heavy_rain_mm: float = Field(description="A day's daylight rain is heavy from this,")
    warm_rain_c: float = Field(description="and warm from this.")
    night_release: float = Field(ge=0, le=1, description="The share of ripe spores that night rain releases.")
    day_release: tuple[float, float, float] = Field(
        description="The same for daylight rain that is neither heavy nor warm, one of these, or both."
    )
    last_release_from: float = Field(description="From this ripe share, a heavy, warm rain ends the season.")
    season_ends_dd: float = Field(description="It ends at these degree-days at the latest.")
    graded_from: tuple[float, float] = Field(
        description="The share of all spores without which an infection is never moderate, or severe."
    )

    def ripe_share(self, degree_days: float) -> float:
        return NormalDist(self.half_ripe_dd, self.spread_dd).cdf(degree_days)


class SporeSupply(Copyable):
    """One season's ascospores, as shares of them all."""

    def __init__(self, parameters: Ascospores, first_day: date, is_exact: bool) -> None:
        self._parameters = parameters
        self.first_day = first_day
        self.is_exact = is_exact
        self.last_day: date | None = None
        self.ripe = parameters.ripe_share(0)
        self.released = self._released_before_today = 0.0
        self._counted_days = self._dry_days = 0
        self._degree_days = self._daylight_rain_mm = 0.0
        self._was_warm = self._is_past_bloom = False

    def begin_day(self, growth: Growth) -> None:
        parameters = self._parameters
        days = [day for day in growth.days[self._counted_days :] if day.date >= self.first_day]
        self._counted_days = len(growth.days)
        self.is_exact &= len(days) <= 1
        # An estimate of green tip can be weeks early, and must not end the season among open flowers.
        self._is_past_bloom = growth.possible.isdisjoint(["bud-break", "bloom"])
        for day in days:
            self.is_exact &= day.temp_c is not None and day.rain_mm is not None
            is_dry = day.rain_mm is not None and day.rain_mm < parameters.dry_day_mm
            self._dry_days = self._dry_days + 1 if is_dry else 0
            if self._dry_days <= parameters.dry_days:
                self._degree_days += max(day.temp_c or 0, 0)
            if self._degree_days >= parameters.season_ends_dd:
                self.last_day = self.last_day or day.date
        self.ripe = parameters.ripe_share(self._degree_days)
        self._released_before_today, self._daylight_rain_mm, self._was_warm = self.released, 0, False

    def release(self, local: datetime, rain_mm: float, temp_c: float | None) -> float:
        """The share that this hour's rain adds to the day's release."""
        parameters = self._parameters
        if local.hour in _DAYLIGHT_HOURS:
            self._daylight_rain_mm += rain_mm
            self._was_warm |= temp_c is None or temp_c >= parameters.warm_rain_c
        is_heavy = round(self._daylight_rain_mm, 2) >= parameters.heavy_rain_mm
        share = (
            parameters.day_release[is_heavy + self._was_warm]
            if self._daylight_rain_mm
            else parameters.night_release
        )
        before = self.released
        self.released = self._released_before_today + share * (self.ripe - self._released_before_today)
        if self._is_past_bloom and is_heavy and self._was_warm and self.ripe >= parameters.last_release_from:
            self.last_day = self.last_day or local.date()
        return self.released - before


class ScabMachine(WetPeriodMachine):
    def __init__(self, parameters: WetPeriodParameters, ascospores: Ascospores, place: Place) -> None:
        super().__init__(parameters, place)
        self._ascospores = ascospores
        self._zone, self._outdoors = place.zone, place.setting == "field"
        self._supply: SporeSupply | None = None
        self._releases: list[tuple[datetime, float]] = []

    def begin_day(self, growth: Growth) -> None:
        if not growth.days or "dormant" in growth.possible:
            self._supply = None
            return
        green_tip = growth.began.get("bud-break")
        supply = self._supply
        if supply is None or (green_tip != supply.first_day if green_tip else supply.is_exact):
            first_day = green_tip or growth.days[-1].date
            supply = self._supply = SporeSupply(
                self._ascospores, first_day, bool(green_tip) and self._outdoors
            )
        supply.begin_day(growth)

    def step(self, hour: Hour) -> Event | None:
        if supply := self._supply:
            supply.is_exact &= not (hour.wet and hour.rain_mm is None)
            if hour.rain_mm and self._outdoors:
                local = hour.start.astimezone(self._zone)
                if supply.last_day in (None, local.date()):
                    self._releases.append((hour.start, supply.release(local, hour.rain_mm, hour.air_temp_c)))
        return super().step(hour)

    def spores_waiting(self) -> float | None:
        supply = self._supply
        if supply and supply.last_day:
            return 0
        return max(supply.ripe - supply.released, _SOME_SPORES) if supply and supply.is_exact else None

    def _kind(self, period: WetPeriod) -> InfectionKind | None:
        supply = self._supply
        if supply and supply.last_day and period.start.astimezone(self._zone).date() > supply.last_day:
            return "summer"
        return "primary" if supply and supply.is_exact else None

    def _released(self, period: WetPeriod) -> float:
        return sum(share for time, share in self._releases if time >= period.first_wet)

    def _worst_grade(self, period: WetPeriod) -> Grade:
        if self._kind(period) != "primary":
            return "severe"
        released = self._released(period)
        return GRADES[sum(released >= share for share in self._ascospores.graded_from)]

    def _explain(self, period: WetPeriod) -> Explanation:
        explanation, kind = super()._explain(period), self._kind(period)
        if kind == "summer":
            explanation.reasons.append(Reason("ascospores-spent"))
        elif kind == "primary" and self._supply:
            ripe_pct, released_pct = round(100 * self._supply.ripe), round(100 * self._released(period))
            explanation.evidence |= {"spores_ripe_pct": ripe_pct, "spores_released_pct": released_pct}
            code = "ascospores-released" if released_pct else "few-ascospores-released"
            explanation.reasons.append(Reason(code, released_pct=released_pct))
        return explanation
