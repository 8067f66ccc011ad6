"""A grower must not meet English, or a sentence that has lost a value, in their own language."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from leafwatch.base.reason import Reason
from leafwatch.text.wording import Wording
from tools import catalogues

NOW = datetime(2024, 5, 6, 8, tzinfo=timezone.utc)


@pytest.fixture(scope="module")
def messages():
    return {tuple(catalogues.forms(each)) for each in catalogues.messages()}


@pytest.mark.parametrize("language", catalogues.LANGUAGES)
def test_a_catalogue_translates_every_message_and_has_no_other(language, messages):
    entries = catalogues.entries(language)
    assert {tuple(catalogues.forms(each.id)) for each in entries} == messages, "run tools.catalogues update"
    assert [each.id for each in entries if not catalogues.is_translated(each)] == []


@pytest.mark.parametrize(
    ("english", "own", "is_sound"),
    [
        ("Spray {time:on_day}", "Spritzen ab {time:near_day}", True),
        ("Spray {time:on_day}", "", False),
        ("Spray {time:on_day}", "Spritzen {time}", False),
        ("Spray {time:on_day}", "Spritzen {zeit:on_day}", False),
        ('See <a href="%(url)s">Now</a>', "Siehe %(url)s", False),
        (("{count} day", "{count} days"), ("{count} Tag", ""), False),
    ],
)
def test_a_translation_must_keep_its_placeholders(english, own, is_sound):
    assert catalogues.is_translated(catalogues.Message(english, own)) == is_sound


def test_german_has_its_own_dates_commas_plurals_and_capitals():
    words = Wording(language="de")
    spray = Reason("the-spray-of", time=NOW - timedelta(days=4), product="Captan")
    said = [
        Reason("spray-before", deadline=NOW + timedelta(days=3)),
        Reason("rain-washed-off", rain_mm=25.5, spray=spray),
        Reason("test-finds-faults", count=2),
    ]
    assert [words.say(each, NOW) for each in said] == [
        "Spritzen bis Donnerstag, 08:00 Uhr",
        "25,5 mm Regen haben die Spritzung vom 2. Mai (Captan) abgewaschen.",
        "Die Station hat 2 Störungen.",
    ]
    assert [words.term("Apple scab"), words.term("Mein Rost")] == ["Apfelschorf", "Mein Rost"]


def test_french_has_a_space_before_a_colon_between_values():
    words = Wording(language="fr")
    assert words.say(Reason("in-blocks", blocks=["nord"], text="sec")) == "nord\u00a0: sec"
    assert words.labelled("Air", "18 °C") == "Air\u00a0: 18 °C"
    french = (form for each in catalogues.entries("fr") for form in catalogues.forms(each.string))
    assert [each for each in french if re.search(r"[\w})][:;] ", each)] == []


@pytest.mark.parametrize("language", catalogues.LANGUAGES)
def test_every_plural_is_translated_for_every_count(language):
    translations = Wording(language=language).translations
    for entry in (each for each in catalogues.entries(language) if each.pluralizable):
        said = [translations.ngettext(*entry.id, count) for count in (1, 2, 8, 10**6)]
        assert said == [entry.string[0], *[entry.string[1]] * 3]
