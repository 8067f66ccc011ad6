from datetime import timedelta

import pytest

from leafwatch.agronomy.crops import known_crops
from leafwatch.config.root import Config
from leafwatch.records.infection import Infection
from leafwatch.vision.suspects import suspects
from tests.site import NOON


def site_of(*crops):
    return Config.model_validate(
        {"node": {"id": "n", "setting": "field"}, "crops": [{"name": each} for each in crops]}
    ).sites[0]


def infection(disease, days_ago, cover="unprotected"):
    time = NOON - timedelta(days=days_ago)
    return Infection.model_construct(id=disease, disease=disease, time=time, end=time, cover=cover)


@pytest.mark.parametrize("crop", known_crops())
def test_each_crop_has_signs_for_every_watched_disease_and_for_others(crop):
    site = site_of(crop)
    listed = suspects(site, [], NOON)
    assert {each.disease for each in listed if each.is_watched} == {each.name for each in site.diseases}
    assert any(not each.is_watched for each in listed)
    assert "signs-unknown" not in {each.signs.code for each in listed}


def test_without_a_crop_the_common_kinds_are_listed():
    assert suspects(site_of(), [], NOON)[0].disease == "powdery-mildew"


@pytest.mark.parametrize(
    ("days_ago", "cover", "is_due"),
    [
        (10, "unprotected", True),
        (10, "protected", False),
        (10, "cured", False),
        (2, "unprotected", False),
        (40, "unprotected", False),
    ],
)
def test_a_disease_leads_only_while_the_symptoms_of_an_unmet_infection_are_due(days_ago, cover, is_due):
    first = suspects(site_of("apple"), [infection("fire-blight", days_ago, cover)], NOON)[0]
    assert (first.disease, bool(first.due_from)) == ("fire-blight" if is_due else "apple-scab", is_due)
