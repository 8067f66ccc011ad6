"""Makes the diary's entries that rest on the settings: sprays, crops' traits, and the stages that hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from typing import TypeVar, get_args

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import crop_stages
from leafwatch.agronomy.products import works_against
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.records.diary import LastYear, Product, Resistance, Spray, StageEntry, Traits
from leafwatch.records.stage import Stage

Value = TypeVar("Value")

# Two stages that are further apart than this may be of two seasons.
_CORRECTED_WITHIN = timedelta(days=60)
_LAST_STAGES: set[Stage] = {"ripening", "harvest"}
_FIRST_STAGES: set[Stage] = {"dormant", "empty", "planted", "emergence", "bud-break"}


def make_spray(
    product: Product,
    site: Site,
    time: datetime,
    against: Sequence[str] = (),
    crop: str | None = None,
    protects_days: float | None = None,
) -> Spray:
    """The diseases that it is said to be `against` overrule its product's, unless that works against none."""

    def is_meant(disease: DiseaseSettings) -> bool:
        if against and not (product.is_listed and product.diseases == ()):
            return any(disease.is_named(name) for name in against)
        return works_against(product, disease)

    covered = tuple(each.name for each in site.diseases if is_meant(each) and _is_only_on(crop, each))
    numbers = product if protects_days is None else replace(product, protects_days=protects_days)
    return Spray(time, numbers, covered, crop, site.setting == "greenhouse")


def _is_only_on(crop: str | None, disease: DiseaseSettings) -> bool:
    """A spray on one crop does not cover a disease that another crop of the block has too."""
    known = known_diseases().get(disease.model)
    if crop and known and crop not in known.crops + known.borrowed_for:
        return False
    return not crop or all(each == crop for each in disease.crops)


def make_traits(site: Site, time: datetime) -> list[Traits]:
    """One entry for each of the site's crops. Of several cultivars, the one most at risk counts."""

    def worst(typed: Sequence[Mapping[str, Value]], ranks: Sequence[Value], usual: Value) -> dict[str, Value]:
        said = {
            disease.name: [next((one[key] for key in one if disease.is_named(key)), None) for one in typed]
            for disease in site.diseases
        }
        return {
            name: min((one or usual for one in each), key=ranks.index)
            for name, each in said.items()
            if any(each)
        }

    def traits(name: str, plots: Sequence[CropSettings]) -> Traits:
        resistances: Sequence[Resistance] = get_args(Resistance)
        last_years: Sequence[LastYear] = get_args(LastYear)[::-1]
        areas = [each.area_ha for each in plots]
        return Traits(
            time,
            name,
            _joined(each.cultivar for each in plots),
            sum(filter(None, areas)) if all(areas) else None,
            _joined(each.parcel for each in plots),
            worst([each.resistance for each in plots], resistances, "susceptible"),
            worst([each.last_year for each in plots], last_years, "some"),
            min(filter(None, (each.expected_harvest for each in plots)), default=None),
        )

    names = dict.fromkeys(crop.name for crop in site.crops)
    return [traits(name, [each for each in site.crops if each.name == name]) for name in names]


def _joined(texts: Iterable[str | None]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, texts))) or None


def settled_stages(as_said: Sequence[StageEntry], site: Site) -> list[StageEntry]:
    """The last word wins: an entry takes the place of earlier words that it contradicts."""
    watched = [crop for disease in site.diseases for crop in disease.crops]
    settled = []
    for crop in dict.fromkeys([*watched, *(each.crop for each in as_said if each.crop)]):
        kept: list[StageEntry] = []
        for entry in as_said:
            if entry.crop in (None, crop) and entry.stage in crop_stages(crop):
                kept = _corrected(kept, replace(entry, crop=crop), list(crop_stages(crop)), site.zone)
        settled += kept
    return settled


def _corrected(kept: list[StageEntry], new: StageEntry, order: list[Stage], zone: tzinfo) -> list[StageEntry]:
    """An entry without a date may only say that the crop is still at its stage."""

    def is_same_day(other: StageEntry) -> bool:
        return other.time.astimezone(zone).date() == new.time.astimezone(zone).date()

    def is_in_order(first: StageEntry, second: StageEntry) -> bool:
        begins_again = first.stage in _LAST_STAGES and second.stage in _FIRST_STAGES
        is_later = order.index(first.stage) < order.index(second.stage)
        return begins_again or is_later or second.time - first.time > _CORRECTED_WITHIN

    def confirms(first: StageEntry, second: StageEntry) -> bool:
        return second.may_be_older and first.stage == second.stage

    def takes_back_petal_fall(later: StageEntry) -> bool:
        """One wrong tap would otherwise end the watch for fire blight."""
        is_near = later.time - new.time <= _CORRECTED_WITHIN
        return (new.stage, later.stage) == ("bloom", "fruit-set") and later.may_be_older and is_near

    if any(is_same_day(each) and confirms(each, new) for each in kept):
        return kept
    before = [each for each in kept if each.time < new.time and not is_same_day(each)]
    after = [each for each in kept if each.time > new.time and not is_same_day(each)]
    while before and not (is_in_order(before[-1], new) or confirms(before[-1], new) or new.stage == "empty"):
        before.pop()
    while after and (not is_in_order(new, after[0]) or takes_back_petal_fall(after[0])):
        after.pop(0)
    return [*before, new, *after]
