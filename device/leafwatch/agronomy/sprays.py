"""Makes the diary's entries that rest on the settings: sprays, and the traits of crops."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.products import names_disease, works_against
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.records.diary import Product, Spray, Traits

Value = TypeVar("Value")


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
            return any(names_disease(name, disease) for name in against)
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
    """One entry for each of the site's crops."""

    def by_watched_name(typed: Mapping[str, Value]) -> dict[str, Value]:
        return {each.name: typed[key] for key in typed for each in site.diseases if names_disease(key, each)}

    return [
        Traits(
            time,
            crop.name,
            crop.cultivar,
            crop.area_ha,
            crop.parcel,
            by_watched_name(crop.resistance),
            by_watched_name(crop.last_year),
            crop.expected_harvest,
        )
        for crop in site.crops
    ]
