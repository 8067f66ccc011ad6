from tests import needs

needs.library("sklearn")

import numpy as np
import pytest

from leafwatch.base.errors import InputError
from leafwatch.tables import read_table
from leafwatch_train.survey.sites import Question, read_survey

RANDOM = np.random.default_rng(0)
INCIDENCE = RANDOM.uniform(0, 60, 40).round(1)
BASE = {
    "Ca (%)": RANDOM.uniform(1, 2, 40).round(2),
    "soil": RANDOM.choice(["clay", "loam"], 40),
    "inc": INCIDENCE,
}


@pytest.fixture
def read(tmp_path):
    def run(extra=None, rows=40, restyle=str, **asked):
        columns = BASE | (extra or {})
        lines = [list(columns), *zip(*columns.values(), strict=True)][: rows + 1]
        (tmp_path / "sites.csv").write_text(restyle("\n".join(",".join(map(str, line)) for line in lines)))
        return read_survey(
            read_table(tmp_path / "sites.csv"), Question(**{"target": "inc", "above": [30]} | asked)
        )

    return run


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", RANDOM.permutation(40) + 101, "looks like an id"),
        ("owner", [f"farm {number}" for number in range(40)], "looks like an id"),
        ("Plot no", RANDOM.permutation(40) // 2 * 7, "give it to --group"),
        ("severity", INCIDENCE**2 + RANDOM.uniform(0, 50, 40), "rank correlation"),
        ("flag", (INCIDENCE > 30) * 1, "AUC of 1.000"),
        ("class", np.where(INCIDENCE > 30, "bad", "good"), "its category settles"),
        ("country", ["GR"] * 40, "only one value"),
        ("note", ["x", "y"] + [""] * 38, "empty in most rows"),
    ],
)
def test_a_column_is_named_and_left_out(read, name, values, reason):
    survey = read({name: values})
    assert list(survey.columns) == ["Ca (%)", "soil"]
    assert reason in survey.left_out[name]


@pytest.mark.parametrize("name", ["altitude", "NO3", "no of trees", "maturity index"])
def test_a_whole_measurement_is_no_id(read, name):
    assert read({name: np.random.default_rng(1).choice(900, 40, replace=False)}).left_out == {}


def test_the_user_has_the_last_word(read):
    extra = {"leak": INCIDENCE, "block": np.arange(40) % 3, "district": np.arange(40) % 5}
    survey = read(extra, keep=["LEAK"], ignore=["soil"], categories=["block"], group="district")
    assert [(each.name, each.unit, each.categories) for each in survey.inputs] == [
        ("Ca (%)", "%", None),
        ("leak", "", None),
        ("block", "", ["0", "1", "2"]),
    ]


def test_a_spreadsheets_way_of_saving_changes_nothing(read):
    def restyle(text):
        header, *lines = text.replace(",", ";").replace(".", ",").replace(";;", ";NA;").splitlines()
        return "\n".join(["Survey 2024;;", "", header, *(f"{line} %\n;;" for line in lines), "Mean;;31,2"])

    gap = {"soil": ["", *BASE["soil"][1:]]}
    clean, saved = read(gap), read(gap, restyle=restyle)
    assert saved.inputs == clean.inputs
    np.testing.assert_equal((saved.columns, saved.observed), (clean.columns, clean.observed))


@pytest.mark.parametrize(
    ("yes", "no", "positive", "above"),
    [
        ("Y", "n", None, ()),
        ("Y", "n", None, [0]),
        (1, 0, None, ()),
        (1, 0, None, [0]),
        ("sick", "fine", "Sick", ()),
    ],
)
def test_a_yes_or_no_target(read, yes, no, positive, above):
    survey = read({"inc": np.where(INCIDENCE > 30, yes, no)}, above=above, positive=positive)
    np.testing.assert_array_equal(survey.outcomes[0].y, INCIDENCE > 30)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"above": [99]}, "only one class"),
        ({"above": [np.sort(INCIDENCE)[-4]]}, "holds for 3 of 40 rows, so one class is too small"),
        ({"rows": 29}, "only 29 rows"),
        ({"above": ()}, "--above"),
        ({"target": "soil", "above": ()}, "--positive"),
        ({"group": "soil"}, "has 2 groups"),
        ({"ignore": ["soil", "Ca (%)"]}, "no column is left"),
        ({"extra": {"K": ["1..2", *INCIDENCE[:0:-1]]}}, 'line 2, column "K"'),
        ({"extra": {f"x{index}": INCIDENCE for index in range(200)}}, "past the limit"),
    ],
)
def test_refusals(read, case, message):
    with pytest.raises(InputError, match=message):
        read(**case)


def test_coffee_rust_loses_its_id_and_its_giveaway():
    table = read_table(needs.real_data("survey/coffee_rust_ethiopia.csv"))
    assert list(read_survey(table, Question("inc", above=[30])).left_out) == ["farm", "sev2"]
