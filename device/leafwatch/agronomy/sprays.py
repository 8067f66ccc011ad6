"""Sprays that a grower has logged."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from leafwatch.agronomy.catalog import model_name, plain_spelling
from leafwatch.agronomy.settings import DiseaseSettings


@dataclass(frozen=True)
class Spray:
    """`disease` is a watched disease's name or its model; None is every disease."""

    time: datetime
    disease: str | None = None
    protects_days: float = 7
    product: str | None = None

    @property
    def protects_until(self) -> datetime:
        return self.time + timedelta(days=self.protects_days)

    def is_against(self, disease: DiseaseSettings) -> bool:
        return (
            self.disease is None
            or plain_spelling(self.disease) == plain_spelling(disease.name)
            or model_name(self.disease) == disease.model
        )
