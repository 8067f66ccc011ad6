from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.inference.prediction import weeks
from leafwatch.records.hour import HOUR, Hour

ZONE = ZoneInfo("Asia/Kolkata")
START = datetime(2024, 7, 1, tzinfo=ZONE).astimezone(timezone.utc)
MONDAY = date(2024, 7, 8)


def week_of_hours():
    """Day n runs from n to n + 23 °C, and has n mm of rain at 01:00 local time."""
    return [
        Hour(
            START + (24 * day + hour) * HOUR,
            air_temp_c=day + hour,
            rh_pct=50 + hour,
            rain_mm=day * (hour == 1),
        )
        for day in range(7)
        for hour in range(24)
    ]


def six(hours, day=MONDAY, back=1):
    weather = weeks.daily_weather(hours, ZONE)
    return [weeks.weather_before(weather, name, day, back) for name in weeks.SIX_VARIABLES]


def test_the_six_variables_by_local_day():
    assert six(week_of_hours()) == pytest.approx([26, 3, 73, 50, 21, 4])


def test_two_weeks_before():
    assert six(week_of_hours(), MONDAY + timedelta(weeks=1), 2) == six(week_of_hours())


def test_an_hours_extremes_count_where_they_are_known():
    hours = [Hour(each.start, air_temp_c=10, air_temp_min_c=8, air_temp_max_c=13) for each in week_of_hours()]
    assert six(hours) == [13, 8, None, None, None, None]


def test_a_missing_day_is_not_a_dry_day():
    assert six(week_of_hours()[24:])[4] == pytest.approx(21 * 7 / 6)


def test_rain_is_unknown_sooner_than_temperature():
    assert six(week_of_hours()[48:]) == [27, 4, 73, 50, None, None]
    assert six(week_of_hours()[48 + 5 :]) == [None] * 6


@pytest.mark.parametrize(("age_days", "back"), [(0, None), (1, 1), (10, 1), (11, 2), (24, 3), (25, None)])
def test_a_record_belongs_to_one_week_at_most(age_days, back):
    records = {MONDAY - timedelta(days=age_days): 0.0}
    found = [each for each in (1, 2, 3) if weeks.record_before(records, MONDAY, each) is not None]
    assert found == ([back] if back else [])


def test_week_numbers_and_days_agree():
    assert [weeks.week_of_year(weeks.first_day(2024, week)) for week in range(1, 54)] == [*range(1, 53), 52]


def test_seasons_in_words():
    assert weeks.describe_weeks([51, 52, 1, 2, 20, 21]) == "51 to 2 and 20 to 21"
    assert weeks.describe_weeks(range(1, 53)) == "1 to 52"
