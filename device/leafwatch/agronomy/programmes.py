"""How much a disease matters in one block today, by its spray programme and what the grower knows.

Unknown means susceptible, and a stage that is only guessed may be any.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Literal, get_args

from pydantic import Field

from leafwatch.agronomy.crops import read_table
from leafwatch.agronomy.growth import Growth
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.base.times import DAY
from leafwatch.records.diary import Count, Diary, LastYear, Resistance
from leafwatch.records.infection import GRADES, Grade, Infection
from leafwatch.records.stage import Stage

STAGES: tuple[Stage, ...] = get_args(Stage)
RESISTANCES: tuple[Resistance, ...] = get_args(Resistance)
AMOUNTS: tuple[LastYear, ...] = get_args(LastYear)
# Lesions that were too few to count can build up in a few cycles of infection.
COUNT_AGAIN_AFTER, COUNT_HOLDS_FOR = 21 * DAY, 42 * DAY
# Where only a find leads to sprays, a clean count answers the call to look for this long.
LOOK_AGAIN_AFTER = 7 * DAY
# A find in a crop whose season has no known beginning counts for this long.
LONGEST_SEASON = 240 * DAY


class Programme(Settings):
    key_season: Literal["primary"] | None = Field(
        None, description="It matters most while spring spores last."
    )
    key_from: Stage | None = Field(None, description="Or else from this stage,")
    key_days_after_fruit_set: int = Field(0, description="until so many days after fruit set.")
    only_in_key_stages: bool = Field(False, description="Unless there was much last year, or it is found.")
    days_into_ripening: int | None = Field(None, description="Sprays end then, unless it is found.")
    sprays_at: tuple[Stage, ...] = Field((), description="One spray in each of these, whatever the weather.")
    stays_in_the_crop: bool = Field(False, description="It hardly comes where there was none last year.")
    summer_sprays_from_pct: float = Field(0, description="A count below this stops the summer sprays.")


@cache
def _programmes() -> Mapping[str, Programme]:
    return {name: Programme.model_validate(table) for name, table in read_table("programmes.toml").items()}


_BY_THE_WEATHER = Programme()


def programme_of(disease: DiseaseSettings) -> Programme:
    names = (f"{disease.model} on {' and '.join(disease.crops)}", disease.model)
    return next(filter(None, map(_programmes().get, names)), _BY_THE_WEATHER)


@dataclass(frozen=True)
class Concern:
    """Infections below `least_grade` are left alone. If it is None, the weather calls for no spray."""

    least_grade: Grade | None
    reasons: Sequence[Reason] = ()
    is_key: bool = True  # the stages that matter most, or a disease that has none
    keeps_cover: bool = False  # where no forecast tells when cover will be needed
    awaits_find: bool = False  # the weather says when to scout, and only a find leads to sprays
    has_looked: bool = False  # it awaits a find, and a recent count was clean
    found: Count | None = None
    count_request: Sequence[Reason] = ()

    def matters(self, infection: Infection) -> bool:
        least = self.least_grade
        return least is not None and GRADES.index(infection.grade) >= GRADES.index(least)


@dataclass(frozen=True)
class Crop:
    """What is known about one disease's crop at `now`. `diary` has no later entries."""

    disease: DiseaseSettings
    growth: Growth | None
    diary: Diary
    now: datetime
    spores_waiting: float | None
    """The share of the spring's spores that rain would release. 0 after their season; None if unknown."""
    only_suggests: bool
    """The model or its estimated wetness is too weak to order a spray by itself."""
    missed_in_spring: Infection | None
    """The last primary infection, moderate or severe, that met no spray."""


def concern_of(crop: Crop) -> Concern:
    programme, name = programme_of(crop.disease), crop.disease.name
    traits = [each for of, each in crop.diary.traits_at(crop.now).items() if of in crop.disease.crops]
    # Of two crops in one block, the more susceptible decides.
    resists = min((RESISTANCES.index(each.resistance.get(name, "susceptible")) for each in traits), default=0)
    resistance = RESISTANCES[resists]
    last_year = AMOUNTS[max((AMOUNTS.index(each.last_year.get(name, "some")) for each in traits), default=1)]
    count = _last_count(crop)
    found = count if count and _is_find(count, programme) else None
    is_summer = programme.key_season == "primary" and crop.spores_waiting == 0
    is_key = not is_summer and _is_in_key_stages(crop, programme)
    if found:
        known = Concern("light", [_count_reason(found)], found=found)
    elif crop.only_suggests and count and crop.now < (again := count.time + LOOK_AGAIN_AFTER):
        reasons = [_count_reason(count), Reason("look-again", time=again)]
        return Concern(None, reasons, awaits_find=True, has_looked=True)
    elif why := _why_no_sprays(crop, programme, is_key, resistance, last_year):
        return Concern(None, [why], awaits_find=crop.only_suggests)
    else:
        known = _summer(crop, programme, count) if is_summer else Concern("light")
    if programme.sprays_at:
        return Concern(None, [*known.reasons, Reason("sprayed-by-stage")], found=found)
    if known.least_grade is None:
        return known
    has_key_stages, is_much = (
        bool(programme.key_season or programme.key_from),
        bool(found or last_year == "much"),
    )
    if not has_key_stages:
        rank = max(resists - is_much, 0)
    elif is_key:
        # Without a count of the spring's spores, a light infection may carry most of them.
        is_unsure = programme.key_season == "primary" and crop.spores_waiting is None
        rank = 0 if (is_much or is_unsure) and not resists else 1
    else:
        rank = 1 if is_much or not (resists or last_year == "none") else 2
    return replace(
        known,
        least_grade=GRADES[rank],
        reasons=[*known.reasons, *[Reason("cultivar-resists")] * bool(resists)],
        is_key=is_key,
        keeps_cover=has_key_stages and is_key and resistance != "resistant",
    )


def _why_no_sprays(
    crop: Crop, programme: Programme, is_key: bool, resistance: Resistance, last_year: LastYear
) -> Reason | None:
    """Each of these holds only until the disease is found."""
    if crop.only_suggests:
        return Reason("scout-before-spraying")
    if programme.stays_in_the_crop and last_year == "none":
        return Reason("none-last-year")
    if _is_past_spraying(crop, programme):
        return Reason("sprays-have-ended")
    if not is_key and programme.only_in_key_stages and last_year != "much":
        return Reason("outside-key-stages")
    return Reason("resistant-outside-key-stages") if not is_key and resistance == "resistant" else None


def _last_count(crop: Crop) -> Count | None:
    """The last of this season. A sighting that the grower has confirmed is a find."""
    name, diary = crop.disease.name, crop.diary
    confirmed = (each for each in diary.sightings if each.disease == name and each.answer == "confirmed")
    counts = [each for each in diary.counts if each.disease == name]
    last = max([*counts, *(Count(each.time, name, None) for each in confirmed)], key=_time, default=None)
    if last is None or crop.now - last.time > LONGEST_SEASON:
        return None
    began = crop.growth and (crop.growth.began.get("bud-break") or crop.growth.began.get("planted"))
    return None if began and last.time.date() < began - DAY else last


def _time(count: Count) -> datetime:
    return count.time


def _is_find(count: Count, programme: Programme) -> bool:
    pct = count.leaves_pct
    return pct is None or (pct > 0 and pct >= programme.summer_sprays_from_pct)


def _count_reason(count: Count) -> Reason:
    if count.leaves_pct is None:
        return Reason("was-found", time=count.time)
    return Reason("was-counted", time=count.time, leaves_pct=count.leaves_pct)


def _summer(crop: Crop, programme: Programme, count: Count | None) -> Concern:
    """Summer infections come from lesions, so a count that shows too few of them stops the sprays."""
    missed, now = crop.missed_in_spring, crop.now
    request = [Reason("how-to-count", limit_pct=programme.summer_sprays_from_pct)]
    if missed and not (count and count.time >= missed.symptoms_from):
        if now >= missed.symptoms_from:
            return Concern("moderate", [Reason("lesions-may-show", time=missed.time)], count_request=request)
        likely = Reason("lesions-likely", time=missed.time, symptoms_from=missed.symptoms_from)
        return Concern("moderate", [likely])
    if count and now - count.time < COUNT_HOLDS_FOR:
        is_old = now - count.time >= COUNT_AGAIN_AFTER
        reasons = [_count_reason(count), Reason("count-stops-sprays", until=count.time + COUNT_HOLDS_FOR)]
        return Concern(None, reasons, count_request=request if is_old else ())
    return Concern("moderate", [Reason("no-count")], count_request=request)


def _has_reached(growth: Growth | None, stage: Stage) -> bool:
    """Whether it has, as entered or estimated. The grower is asked about an estimate that ends sprays."""
    return growth is not None and not growth.is_guess and STAGES.index(growth.stage) >= STAGES.index(stage)


def _is_past_spraying(crop: Crop, programme: Programme) -> bool:
    if programme.days_into_ripening is None or not (crop.growth and _has_reached(crop.growth, "ripening")):
        return False
    began = crop.growth.began.get("ripening")
    return began is None or (crop.now.date() - began).days >= programme.days_into_ripening


def _is_in_key_stages(crop: Crop, programme: Programme) -> bool:
    growth = crop.growth
    if growth is None or programme.key_from is None:
        return True
    if growth.is_guess:
        return not growth.possible.isdisjoint(
            STAGES[STAGES.index(programme.key_from) : STAGES.index("ripening")]
        )
    if fruit_set := growth.began.get("fruit-set"):
        return (crop.now.date() - fruit_set).days <= programme.key_days_after_fruit_set
    return _has_reached(growth, programme.key_from) and not _has_reached(growth, "ripening")
