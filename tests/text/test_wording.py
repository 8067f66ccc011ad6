from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from leafwatch.text.wording import Wording, listed

NOW = datetime(2024, 5, 6, 22, 30, tzinfo=timezone.utc)
METRIC, US = Wording(ZoneInfo("Europe/Zurich")), Wording(ZoneInfo("America/New_York"), "us")


def test_quantities_follow_the_units():
    for words, expected in [(METRIC, "13.6 °C, 2 °C, 25.4 mm, 90 %"), (US, "57 °F, 3.6 °F, 1 in, 90 %")]:
        said = [words.temp(13.64), words.temp_difference(2), words.rain(25.4), words.amount(90, "%")]
        assert ", ".join(said) == expected
    assert METRIC.temp(-0.01) == "0 °C"


def test_days_are_local_and_a_weekday_is_always_ahead():
    days = [METRIC.near_day(NOW + timedelta(days=ahead), NOW) for ahead in (-2, -1, 0, 1, 2, 6)]
    assert days == ["5 May", "yesterday", "today", "tomorrow", "Thursday", "13 May"]
    assert (METRIC.moment(NOW, NOW), US.moment(NOW, NOW)) == ("today at 00:30", "today at 6:30 pm")
    assert US.day(NOW) == "May 6"


def test_lists():
    assert [listed(["a", "b", "c"][:count]) for count in range(4)] == ["", "a", "a and b", "a, b and c"]
