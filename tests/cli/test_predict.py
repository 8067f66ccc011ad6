import json

import pytest

from tests.table_models import severity_model, survey_model


@pytest.fixture
def predict(leafwatch, tmp_path):
    def run(text, *options, model=None):
        (tmp_path / "rows.csv").write_text(text)
        model = model or severity_model(tmp_path / "blast.onnx", season=range(1, 53))
        return leafwatch("predict", "--model", model, tmp_path / "rows.csv", *options)

    return run


def column(result, key="value"):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line)[key] for line in result.stdout.splitlines()]


def test_each_row_takes_the_week_before_at_its_own_place_in_any_order(predict):
    table = "place,year,week,rain\nA,2020,31,0\nB,2020,30,40\nA,2020,30,10\nb,2020,31,0\nA,2020,33,0\n"
    assert column(predict(table, "--json")) == [5, None, None, 20, None]


def test_a_forecast_uses_the_last_score_and_never_its_own(predict):
    assert column(predict("year,week,rain,blast\n2020,30,10,4\n2020,31,10,70\n", "--json")) == [None, 9]


@pytest.mark.parametrize("years", [("2020", "2021"), ("2020/21", "2020/21")])
def test_the_week_before_may_be_in_the_year_before(predict, years):
    assert column(predict(f"year,week,rain\n{years[0]},52,10\n{years[1]},1,0\n", "--json")) == [None, 5]


def test_a_table_may_give_the_inputs_themselves(predict):
    assert column(predict("week,rain_1w_before\n30,10\n30,20\n", "--json")) == [5, 10]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("year,week,rain\n2020,30,1\n2020,30,2\n", "line 3: this is the same week as line 2"),
        ("year,week,rain\n2020,60,1\n", 'line 2: "week" must be a week of the year'),
        ("year,week,rain\n20,30,1\n", "write the year in four digits"),
        ("year,week,rain,blast\n2020,30,1,-99\n", 'line 2: "blast" is -99'),
        ("year,week,rain\n2020,30,1\n2020,31,-30\n", 'line 3, column "rain": "-30" is impossible'),
        ("week,rain_1w_before\n30,-30\n", 'line 2, column "rain_1w_before": "-30" is impossible'),
        ("year,week,rain,blast\n2020,30,1,140\n", "give a number from 0 to 100"),
        ("year,week,rian\n2020,30,1\n", 'there is no column "rain"'),
    ],
)
def test_a_mistake_is_named(predict, table, message):
    result = predict(table, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_survey_table_as_a_spreadsheet_saves_it(predict, tmp_path):
    table = "Lab results;;\n\nnote;CA;Cultivar\nx;4,5;Manaki\n;;\ny;9,5 %;manaki\n"
    model = survey_model(tmp_path / "olive.onnx")
    result = predict(table, "--json", model=model)
    assert column(result, "probability") == [0.45, 0.95]
    assert (column(result, "row"), column(result, "line")) == ([1, 2], [4, 6])
    assert column(result, "flags") == [[], ["Ca is 9.5, outside the training range of 1 to 9."]]
    assert predict(table, model=model).stdout.startswith(
        "Line 4: Risk moderate. The probability is 45 % that incidence is above 0."
    )


def test_rows_keep_their_answers_across_batches(predict, tmp_path):
    table = "Ca,cultivar\n" + "".join(f"{row % 10},Manaki\n" for row in range(600))
    result = predict(table, "--json", model=survey_model(tmp_path / "olive.onnx"))
    assert column(result, "probability") == [row % 10 / 10 for row in range(600)]
