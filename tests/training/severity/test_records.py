from tests import needs

needs.library("sklearn")

from datetime import date, timedelta

import numpy as np
import pytest

from leafwatch.base.errors import InputError
from leafwatch.inference.prediction.rows import Dating
from leafwatch.tables import read_table
from leafwatch_train.severity.headings import quantity_of
from leafwatch_train.severity.question import Question
from leafwatch_train.severity.records import find_season, read_records


@pytest.fixture
def read(tmp_path):
    """Rain is the week's number, and severity is 0 until week 22 and then twice the weeks since."""

    def run(header="Year,Week,Tmax,Rainfall (mm),sun,blast", years=3, tmax=30, scale=2, **asked):
        lines = [
            f"{2020 + year},{week},{tmax},{week},5,{scale * max(week - 22, 0)}"
            for year in range(years)
            for week in range(20, 40)
        ]
        (tmp_path / "weeks.csv").write_text("\n".join([header, *lines]))
        question = Question(**{"target": "blast", "year": "year"} | asked)
        return read_records(read_table(tmp_path / "weeks.csv"), question, Dating.of())

    return run


def test_weather_and_scouting_come_from_earlier_weeks(read):
    records = read()
    week = records.columns["week"]
    np.testing.assert_array_equal(records.columns["Rainfall (mm)_1w_before"], week - 1)
    np.testing.assert_array_equal(
        records.columns["Rainfall (mm)_3w_before"], np.where(week > 22, week - 3, np.nan)
    )
    np.testing.assert_array_equal(records.columns["blast_1w_before"], np.maximum(records.y - 2, 0))
    assert {each.quantity for each in records.inputs} == {"tmax_c", "rain_mm", None}
    assert records.notes == ["Left out 3 scored rows that lack a date or some weather of the week before."]


def test_weather_that_is_already_lagged(read):
    columns = read(lagged=True).columns
    np.testing.assert_array_equal(columns["Rainfall (mm)_1w_before"], columns["week"])


def test_zeros_are_real_unless_the_user_says_otherwise(read):
    assert read().scope.season == list(range(21, 40))
    records = read(zeros_missing=True)
    assert records.scope.season == list(range(23, 40))
    assert np.isnan(records.columns["blast_1w_before"][0])


def test_named_columns(read):
    records = read(inputs=["SUN", "Tmax=air_temp_c"], site_inputs=["rainfall (mm)"])
    first = {each.column: (each.role, each.quantity) for each in records.inputs if each.weeks_before <= 1}
    assert first == {
        "week": ("week", None),
        "sun": ("weather", None),
        "Tmax": ("weather", "air_temp_c"),
        "blast": ("scouting", None),
        "Rainfall (mm)": ("site", None),
    }
    assert "cannot measure sun" in records.notes[-1]


def test_fahrenheit_is_not_taken_for_the_nodes_celsius(read):
    assert "cannot measure Tmax" in read(tmax=86).notes[-1]


@pytest.mark.parametrize(
    ("scale", "maximum", "ceiling"), [(2, None, 100), (0.5, None, 8.5), (0.5, 9, 9), (10, None, 170)]
)
def test_the_top_of_the_scale(read, scale, maximum, ceiling):
    assert read(scale=scale, maximum=maximum).scope.ceiling == ceiling


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"years": 2}, "2020 and 2021 only"),
        ({"years": 1}, "needs at least 30"),
        ({"scale": 0}, "is 0 in every row"),
        ({"tmax": -99}, 'line 2, column "Tmax": "-99" is impossible'),
        ({"maximum": 9}, "34 is above 9"),
        ({"header": "year,n,tmax,rain,sun,blast"}, "no column tells which week"),
        ({"header": "year,week,a,b,c,blast"}, "--input"),
        ({"inputs": ["blast"]}, "is the target"),
        ({"site_inputs": ["blast"]}, "is the target"),
        ({"inputs": ["sun=sunshine"]}, "no weekly quantity"),
    ],
)
def test_refusals(read, case, message):
    with pytest.raises(InputError, match=message):
        read(**case)


@pytest.mark.parametrize(
    ("heading", "quantity"),
    [
        ("Max. Temp (°C)", "tmax_c"),
        ("T_min", "tmin_c"),
        ("RH-I (%)", "rh_max_pct"),
        ("rh_afternoon_pct", "rh_min_pct"),
        ("RD/week", "rainy_days"),
        ("rain_mm_per_day", "rain_mm_per_day"),
        ("Tmax (°F)", None),
        ("rain_in", None),
        ("wind_kmh", None),
    ],
)
def test_headings(heading, quantity):
    assert quantity_of(heading) == quantity


@pytest.mark.parametrize("header", ["date in,date out", "date out,date in"])
def test_the_choice_between_date_columns_is_stated_and_ignores_their_order(tmp_path, header):
    days = [date(2020 + index // 15, 5, 1) + timedelta(weeks=index % 15) for index in range(45)]
    lines = [f"{day},{day},{index},{index}" for index, day in enumerate(days)]
    (tmp_path / "weeks.csv").write_text("\n".join([f"{header},rain,blast", *lines]))
    records = read_records(read_table(tmp_path / "weeks.csv"), Question("blast"), Dating.of())
    assert 'dated by "date in"' in records.notes[-1]


def test_a_season_may_run_over_the_new_year_or_come_twice():
    assert find_season({50, 52, 2, 20, 21}) == [50, 51, 52, 1, 2, 20, 21]
