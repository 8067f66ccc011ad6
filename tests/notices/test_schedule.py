from collections import Counter
from datetime import timedelta
from gettext import NullTranslations

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.products import ProductSettings
from leafwatch.base.reason import Reason
from leafwatch.notices.schedule import due_notice
from leafwatch.records.alert import Alert
from leafwatch.records.diary import Count, StageEntry
from leafwatch.records.hour import HOUR
from leafwatch.records.notice import Notice
from leafwatch.text.wording import Wording
from tests.agronomy.test_plan import APPLE_STAGES, BACK, SHIELD, SPRING, SPRING_COVER, SUMMER, orchard
from tests.blocks import Logged, diary, forecast, site
from tests.infection_weather import NOON, changeable, day, dry, timed, wet

DAY = timedelta(days=1)
PEAR = site("pear-scab")
IN_LEAF = [StageEntry(NOON - DAY, "bud-break")]
LIGHT = day(10, 22) + day(0) * 2
SEVERE = wet(40, 22) + dry(32)


def notices(hours, *sites, entries=IN_LEAF, alerts=(), forecasts=None, words=None):
    """Asks every hour, knowing the earlier notices only as they were stored."""
    blocks, told = [Block(each, diary=diary(each, *entries)) for each in sites], []
    for hour in timed(hours):
        now = hour.start + HOUR
        for block in blocks:
            block.restore(hour)
        assessments = [block.assess(now, forecasts and block.outlook(forecasts, now)) for block in blocks]
        raised = [alert for alert in alerts if alert.time <= now]
        if notice := due_notice("n1", words or Wording(), now, assessments, raised, told):
            told.append(Notice.model_validate_json(notice.model_dump_json()))
    return told


def alert(kind, subject, time, level="moderate", valid_for=DAY, **evidence):
    return Alert(
        id=f"{subject}/{time}/{level}",
        time=time,
        node="n1",
        kind=kind,
        subject=subject,
        level=level,
        reasons=[Reason("quoted", text=f"About {subject}{''.join(evidence.values())}.")],
        evidence=evidence,
        valid_until=time + valid_for,
    )


def test_one_message_in_the_morning_speaks_for_every_block():
    (notice,) = notices(LIGHT, site("pear-scab", name="east"), site("pear-scab", name="west"))
    assert (notice.id, notice.time, notice.urgent) == ("n1/notice/20240502T070000Z", NOON + 19 * HOUR, False)
    assert notice.actions == ["protect", "scout"]
    assert notice.title.startswith("east and west: ")
    assert notice.message.count("east and west") == 2


def test_nothing_to_do_is_no_message():
    assert notices(dry(72), PEAR) == []
    assert notices(SEVERE, PEAR, entries=[*IN_LEAF, Logged(NOON)]) == []


def test_a_question_is_asked_once():
    assert [each.actions for each in notices(dry(24 * 16), PEAR, entries=[])] == [["answer"]]


def test_a_plan_that_stands_is_told_again_only_weekly():
    past_questions = [StageEntry(NOON - DAY, "fruit-set")]
    assert [each.time.day for each in notices(LIGHT * 4, PEAR, entries=past_questions)] == [2, 9]


def test_an_overdue_spray_is_not_told_again_each_time_that_a_wetting_holds_it_up():
    with_curative = site("pear-scab", products=[SHIELD, BACK])
    weather = dry(10) + (wet(10, 22) + dry(38)) * 3
    told = notices(weather, with_curative, entries=[StageEntry(NOON - DAY, "fruit-set")])
    assert [each.time.day for each in told] == [2, 3]


def test_a_disease_that_only_joined_an_overdue_pass_is_told_when_it_falls_due():
    own = [ProductSettings(name=name, diseases=[name]) for name in ("grape-black-rot", "grape-downy-mildew")]
    vineyard = orchard("grape", "grape-black-rot", "grape-downy-mildew", products=own)
    earlier = Logged(NOON - 3 * DAY, product="grape-downy-mildew")
    entries = [StageEntry(NOON - DAY, "bloom"), earlier, Logged(NOON + DAY, product="grape-black-rot")]
    told = notices(dry(24 * 6, 15, rain_mm=0), vineyard, entries=entries)
    assert [each.time.day for each in told if "protect" in each.actions][:2] == [2, 4]


def test_a_count_is_asked_for_once_and_again_when_the_last_one_has_aged():
    orchard_site, summer = orchard("apple", "apple-scab"), dry(24 * 50, 22, rain_mm=0)

    def days_asked(*counts):
        told = notices(SPRING + summer, orchard_site, entries=[*APPLE_STAGES, *SPRING_COVER, *counts])
        return [(each.time - SUMMER).days for each in told if "count" in each.title.lower()]

    assert len(days_asked()) == 1
    assert days_asked(Count(SUMMER, "apple-scab", 0))[1:] == [21, 42]


def test_an_infection_that_turns_severe_is_told_again_and_so_is_its_passing_cure():
    told = notices(dry(8) + wet(30, 22) + dry(72), PEAR)
    assert [(each.time.day, "cure" in each.actions, "scout" in each.actions) for each in told] == [
        (2, False, True),
        (3, True, False),
        (4, False, True),
    ]


def test_a_cure_that_has_little_time_next_morning_interrupts_but_not_at_night():
    brief = site("pear-scab", products=[ProductSettings(name="brief", curative_hours=36)])
    first, *_ = (each for each in notices(dry(10) + wet(20, 22) + dry(40), brief) if "cure" in each.actions)
    assert (first.urgent, first.time.hour) == (True, 16)
    first, *_ = (each for each in notices(dry(20) + wet(20, 22) + dry(40), brief) if "cure" in each.actions)
    assert (first.urgent, first.time.hour) == (False, 7)


def test_a_spray_that_the_forecast_takes_back_is_called_off():
    runs = [forecast(dry(54) + wet(30, 20, rain_mm=1), NOON), forecast(dry(80), NOON + 42 * HOUR)]
    told = notices(dry(70), PEAR, forecasts=runs)
    assert [(each.time.day, each.actions) for each in told] == [(2, ["protect"]), (3, [])]


def test_a_spray_is_not_called_off_while_its_infection_is_under_way():
    weather = dry(34) + wet(30, 20, rain_mm=1) + dry(10)
    told = notices(weather[:50], PEAR, forecasts=[forecast(weather, NOON)])
    assert told and all(each.actions for each in told)


def test_a_spray_is_not_told_again_in_the_evening_because_its_window_has_gone_by():
    weather = dry(39) + wet(10, 22, rain_mm=1) + wet(20, 22) + dry(10)
    told = notices(weather[:36], PEAR, forecasts=[forecast(weather, NOON)])
    assert [(each.time.day, each.time.hour) for each in told] == [(2, 7)]


def test_alerts_wait_for_the_morning_and_those_that_have_ended_are_left_out():
    night = NOON + 14 * HOUR
    alerts = [
        alert("symptom", "scab", night, "high"),
        alert("fault", "gap", night),
        alert("fault", "storage", night),
        alert("fault", "leaf-wetness", night),
        alert("fault", "leaf-wetness", night + HOUR, "none"),
    ]
    assert [(each.time.hour, each.message) for each in notices(dry(48), PEAR, alerts=alerts)] == [
        (7, "About scab.\n\nAbout gap.")
    ]


def test_each_sighting_of_a_block_is_heard_unless_the_grower_has_answered_it():
    seen = [
        alert("symptom", "diseased", NOON + n * HOUR, "high", photo_id=each) for n, each in enumerate("abc")
    ]
    seen.append(alert("symptom", "diseased", NOON + 5 * HOUR, photo_id="c", answer="confirmed"))
    (notice,) = notices(dry(30), PEAR, alerts=seen)
    assert notice.message == "About diseaseda.\n\nAbout diseasedb."


def test_any_weather_gives_one_morning_message_a_day_and_none_at_night():
    told = notices(changeable(20, 5), site("pear-scab", "grey-mould", "early-blight", "late-blight"))
    assert set(Counter(each.time.date() for each in told if not each.urgent).values()) == {1}
    assert all(7 <= each.time.hour < 21 for each in told)


class Backwards(NullTranslations):
    """A made-up language, in which every word outside the braces is spelt backwards."""

    def gettext(self, message):
        parts = message.replace("}", "{").split("{")
        return "".join(f"{{{part}}}" if at % 2 else part[::-1] for at, part in enumerate(parts))

    def ngettext(self, one, many, count):
        return self.gettext(many)


def test_a_made_up_language_gives_the_same_decisions_and_ids(monkeypatch):
    where = site("pear-scab", "early-blight", products=[ProductSettings(name="1", curative_hours=30)])
    english = notices(changeable(12, 3), where, words=Wording(units="us"))
    monkeypatch.setattr(Wording, "translations", Backwards())
    other = notices(changeable(12, 3), where, words=Wording(units="us"))
    assert len(english) > 3
    for one, same in zip(english, other, strict=True):
        assert one.model_dump(exclude={"title", "message"}) == same.model_dump(exclude={"title", "message"})
        assert not {"spray", "infection", "scab", "against"} & set(same.message.lower().split())
