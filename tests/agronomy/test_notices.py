from collections import Counter
from datetime import timedelta

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.notices import due_notice
from leafwatch.agronomy.products import ProductSettings
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR
from leafwatch.records.notice import Notice
from leafwatch.text.wording import Wording
from tests.blocks import Logged, diary, site
from tests.infection_weather import NOON, changeable, day, dry, timed, wet

DAY = timedelta(days=1)
PEAR = site("pear-scab")
LIGHT = day(10, 22) + day(0) * 2
SEVERE = wet(40, 22) + dry(32)


def notices(hours, *sites, sprays=(), alerts=()):
    """Asks twice an hour, knowing the earlier notices only as they were stored."""
    blocks, told = [Block(each, diary=diary(each, *sprays)) for each in sites], []
    for hour in timed(hours):
        for block in blocks:
            block.restore(hour)
        now = hour.start + HOUR
        advice = [each for block in blocks for each in block.advice(now).values()]
        for time in (now, now + HOUR / 2):
            raised = [alert for alert in alerts if alert.time <= time]
            if notice := due_notice("n1", Wording(), time, advice, raised, told):
                told.append(Notice.model_validate_json(notice.model_dump_json()))
    return told


def alert(kind, subject, time, level="moderate", valid_for=DAY):
    return Alert(
        id=f"{subject}/{time}/{level}",
        time=time,
        node="n1",
        kind=kind,
        subject=subject,
        level=level,
        message=f"About {subject}.",
        valid_until=time + valid_for,
    )


def test_one_message_in_the_morning_speaks_for_every_block():
    (notice,) = notices(LIGHT, site("pear-scab", name="east"), site("pear-scab", name="west"))
    assert (notice.id, notice.time, notice.urgent) == ("n1/notice/20240502T070000Z", NOON + 19 * HOUR, False)
    assert notice.title == "Spray for pear scab in east and west"
    assert notice.message.startswith(
        "Pear scab in east and west: spray a curative before 22:00 tomorrow. Light infection"
    )
    assert notice.message.count("Which stage has the pear crop reached") == 1


def test_nothing_to_do_is_no_message():
    assert notices(dry(72), PEAR) == []
    assert notices(SEVERE, PEAR, sprays=[Logged(NOON)]) == []


def test_light_infections_are_told_once_a_week_and_each_severe_one_within_a_day():
    assert [each.time.day for each in notices(LIGHT * 4, PEAR)] == [2, 9]
    told = notices(LIGHT + SEVERE * 2, PEAR)
    assert [each.time.day for each in told] == [2, 5, 8]
    assert "It may yet worsen." in told[1].message


def test_after_a_spray_has_run_out_the_next_infection_is_news():
    assert len(notices(LIGHT * 2, PEAR, sprays=[Logged(NOON + DAY, protects_days=1)])) == 2


def test_a_cure_that_would_be_too_late_next_morning_interrupts_but_not_at_night():
    brief = site("pear-scab", products=[ProductSettings(name="brief", curative_hours=24)])
    (notice,) = notices(dry(16) + wet(10, 22) + dry(40), brief)
    assert (notice.urgent, notice.time.hour) == (True, 14)
    (notice,) = notices(LIGHT, brief)
    assert (notice.urgent, notice.time.hour) == (False, 7)


def test_condensation_is_told_at_once_and_the_rest_in_the_morning():
    night = NOON + 14 * HOUR
    alerts = [
        alert("forecast", "condensation", night, valid_for=2 * HOUR),
        alert("forecast", "condensation", night + HOUR, "none"),
        alert("symptom", "scab", night, "high"),
        alert("fault", "gap", night),
        alert("fault", "storage", night),
        alert("fault", "leaf-wetness", night),
        alert("fault", "leaf-wetness", night + HOUR, "none"),
    ]
    assert [(each.time.hour, each.message) for each in notices(dry(48), PEAR, alerts=alerts)] == [
        (2, "About condensation."),
        (7, "About scab.\n\nAbout gap."),
    ]


def test_any_weather_gives_one_morning_message_a_day_at_most():
    told = notices(changeable(20, 5), site("pear-scab", "grey-mould", "early-blight", "late-blight"))
    assert set(Counter(each.time.date() for each in told).values()) == {1}
    assert all(7 <= each.time.hour < 12 and not each.urgent for each in told)


def test_each_camera_of_a_block_is_heard():
    seen = [
        alert("symptom", "diseased", NOON + hours * HOUR, "high").model_copy(
            update={"message": f"Camera {camera} sees symptoms.", "evidence": {"camera": camera}}
        )
        for hours, camera in enumerate(["east", "west"])
    ]
    (notice,) = notices(dry(30), PEAR, alerts=seen)
    assert "Camera east" in notice.message and "Camera west" in notice.message
    assert notice.title == "Symptoms seen on the leaves"
