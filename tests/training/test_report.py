from tests import needs

needs.library("sklearn")

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from leafwatch_train.report import Estimate, PValue, Report
from leafwatch_train.report.effects import effects
from leafwatch_train.report.provenance import recorded


@pytest.mark.parametrize(("p", "words"), [(0, "p < 0.001"), (0.0004, "p < 0.001"), (0.0123, "p = 0.012")])
def test_p_is_never_printed_as_zero(p, words):
    assert PValue(p).in_words == words


def test_tables_and_figures_become_files_and_users_text_stays_text(tmp_path):
    report, figure = Report("<b>"), Figure()
    figure.subplots().set_xlabel("$cost$ <i>")
    report.table(
        [{"=name": "=1+1", "p": PValue(2e-9), "AUC": Estimate(0.91234, 0.8, 0.95), "r": -0.3}], "../x"
    )
    report.plot(figure, "Costs")
    written = report.write(tmp_path / "a.onnx", {})
    with (written.folder / "table-01-x.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file)) == [
            {
                "'=name": "'=1+1",
                "p": "2e-09",
                "AUC": "0.91234",
                "AUC low": "0.8",
                "AUC high": "0.95",
                "r": "-0.3",
            }
        ]
    assert "$cost$ <i>" in ElementTree.parse(written.folder / "figure-01-costs.svg").getroot().itertext()
    page = written.report.read_text(encoding="utf-8")
    assert "&lt; 0.001" in page
    assert "<h1>&lt;b&gt;" in page


def test_a_new_report_replaces_only_the_old_ones_files(tmp_path):
    first = Report("")
    first.table([{"a": 1}], "old")
    folder = first.write(tmp_path / "a.onnx", {}).folder
    (folder / "my notes.txt").write_text("mine")
    Report("").write(tmp_path / "a.onnx", {})
    assert sorted(path.name for path in folder.iterdir()) == ["methods.txt", "my notes.txt"]


def test_a_call_from_python_is_recorded_with_its_default_seed(tmp_path):
    @recorded
    def train(out, target, seed=7):
        return Report("").write(out, {})

    origin = train(tmp_path / "a.onnx", target="inc").figures["provenance"]
    assert (origin["command"], origin["seed"]) == (f"train('{tmp_path}/a.onnx', target='inc')", 7)


def test_an_effect_is_the_mean_answer_with_the_other_inputs_as_observed():
    columns = {"x": np.array([0.0, 1, 2, np.nan]), "kind": np.array(["a", "b", "b", ""], object)}
    found = effects(
        lambda rows: 3 * np.nan_to_num(rows["x"]) + (rows["kind"] == "b"), columns, {"kind": "k", "x": "x"}
    )
    assert [(each.label, each.answers.tolist()) for each in found] == [
        ("x", [0.5, 3.5, 6.5]),
        ("k", [2.25, 3.25]),
    ]
