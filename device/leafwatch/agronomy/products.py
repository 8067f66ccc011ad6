"""The [[products]] of a configuration: what the grower's own sprays can do. Leafwatch names none."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from leafwatch.agronomy.catalog import find_model
from leafwatch.agronomy.crops import plain_spelling
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.sprays import names_disease
from leafwatch.base.settings import Settings

LONGEST_PROTECTION_DAYS = 90
LONGEST_CURE_H = 240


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
    diseases: list[str] = Field(
        [], description="The diseases that it works against; by default, all but fire blight."
    )

    def works_against(self, disease: DiseaseSettings) -> bool:
        if not self.diseases:
            return not disease.is_bacterial
        return any(names_disease(name, disease) for name in self.diseases)


def check_products(products: Sequence[ProductSettings], watched: Sequence[DiseaseSettings]) -> None:
    """A misspelt disease would leave a product's sprays counting against nothing."""
    for name in (name for product in products for name in product.diseases):
        if not any(names_disease(name, disease) for disease in watched):
            find_model(name)


def product_named(name: str | None, products: Sequence[ProductSettings]) -> ProductSettings:
    """One that is not listed is taken for a protectant with the default numbers."""
    own = (each for each in products if name and plain_spelling(each.name) == plain_spelling(name))
    return next(own, None) or ProductSettings(name="spray")
