"""The [[products]] of a configuration: what the grower's own sprays can do. Leafwatch names none."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from leafwatch.agronomy.catalog import find_model
from leafwatch.agronomy.crops import plain_spelling
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings
from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.records.diary import Product

LONGEST_PROTECTION_DAYS = 90
LONGEST_CURE_H = 240


def _as_text(typed: object) -> object:
    """A code such as 3 or 12345 may be typed without quotes."""
    return str(typed) if type(typed) is int else typed


def _as_list(typed: object) -> object:
    return [typed] if isinstance(typed, str | int) else typed


def _frac_codes(typed: list[str]) -> list[str]:
    """Labels write "M 03", "m3" or "FRAC 3", and a mixture as "7 + 11"."""
    parts = (part for each in typed for part in re.split(r"[+,/]", each.upper()))
    codes = [re.sub(r"FRAC|GROUP|\s|(?<!\d)0+(?=\d)", "", part) for part in parts]
    # An ingredient's name would be a group of its own, and "Penconazole" would pass for the unlimited P.
    if not all(
        re.fullmatch(r"([A-Z]{0,2}\d{1,2}(\.\d|[A-Z])?|M|BM|P|NC|U|UN[A-Z]?)?", code) for code in codes
    ):
        raise InputError(Reason("no-frac-code", text=" + ".join(typed)))
    return list(dict.fromkeys(filter(None, codes)))


_Text = Annotated[str, BeforeValidator(_as_text), AfterValidator(str.strip)]


class ProductSettings(Settings):
    name: Annotated[str, AfterValidator(str.strip)] = Field(
        min_length=1, max_length=100, description="As you type it when you log a spray."
    )
    protects_days: float = Field(
        7,
        ge=0,
        le=LONGEST_PROTECTION_DAYS,
        description="How long it protects in dry weather. Days given with a spray overrule it.",
    )
    washed_off_by_mm: float = Field(
        25,
        gt=0,
        description="This much rain ends its cover, except in a greenhouse. Give a large number if rain "
        "does not.",
    )
    curative_hours: float = Field(
        0,
        ge=0,
        le=LONGEST_CURE_H,
        description="It stops an infection whose wetting began up to this long before the spray.",
    )
    diseases: Annotated[list[str] | None, BeforeValidator(_as_list)] = Field(
        None,
        description="The diseases that it works against; by default, all but fire blight. Give [] for an "
        "insecticide or a fertiliser.",
    )
    group: Annotated[list[_Text], BeforeValidator(_as_list), AfterValidator(_frac_codes)] = Field(
        [], description="The FRAC code on its label, or a list for a mixture."
    )
    max_uses: int | None = Field(None, ge=1, description="How often its label allows it in a season.")
    harvest_interval_days: float | None = Field(
        None, ge=0, le=365, description="How long after a spray the crop may be picked."
    )
    reentry_hours: float | None = Field(
        None, ge=0, le=24 * 90, description="How long after a spray the block may be entered."
    )
    authorisation: _Text | None = Field(None, description="The number on its label, for the record.")
    dose: _Text | None = Field(None, description='Your usual dose, such as "0.3 l/ha", for the record.')

    @cached_property
    def product(self) -> Product:
        """Its numbers, as a spray keeps them."""
        return Product(
            id=plain_spelling(self.name),
            diseases=None if self.diseases is None else tuple(self.diseases),
            groups=tuple(self.group),
            is_listed=True,
            **self.model_dump(exclude={"diseases", "group"}),
        )


def product_named(name: str | None, listed: Sequence[ProductSettings]) -> Product:
    """One that is not listed may be an insecticide or a slip of the keys, so it works against nothing.

    A spray that names no product is taken for a protectant with the default numbers.
    """
    if not name:
        return Product()
    unlisted = Product(plain_spelling(name), name.strip(), diseases=())
    return next((each.product for each in listed if each.product.id == unlisted.id), unlisted)


def works_against(product: Product, disease: DiseaseSettings) -> bool:
    if product.diseases is None:
        return not disease.is_bacterial
    return any(disease.is_named(name) for name in product.diseases)


def check_disease_names(
    products: Sequence[ProductSettings], crops: Sequence[CropSettings], watched: Sequence[DiseaseSettings]
) -> None:
    """A misspelt disease would leave a product's sprays, or a crop's resistance, counting for nothing."""
    of_products = (name for product in products for name in product.diseases or ())
    for name in (*of_products, *(name for crop in crops for name in (*crop.resistance, *crop.last_year))):
        if not any(disease.is_named(name) for disease in watched):
            find_model(name)
