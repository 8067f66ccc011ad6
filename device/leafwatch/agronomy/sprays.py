"""Which sprays count against which disease."""

from leafwatch.agronomy.catalog import known_diseases, model_name
from leafwatch.agronomy.crops import crop_name, plain_spelling
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.spray import Spray


def is_against(spray: Spray, disease: DiseaseSettings, block: str | None = None) -> bool:
    if spray.block and block and spray.block.casefold() != block.casefold():
        return False
    known = known_diseases().get(disease.model)
    if spray.crop and known and crop_name(spray.crop) not in known.crops + known.borrowed_for:
        return False
    if spray.crop and any(crop != crop_name(spray.crop) for crop in disease.crops):
        return False  # another crop of the block has this disease too, and was not sprayed
    return spray.disease is None or names_disease(spray.disease, disease)


def names_disease(typed: str, disease: DiseaseSettings) -> bool:
    return plain_spelling(typed) == plain_spelling(disease.name) or model_name(typed) == disease.model
