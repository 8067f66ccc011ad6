from tests import needs

needs.library("sklearn")

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.tables import read_table
from leafwatch_train.learning.learners import candidates
from leafwatch_train.survey import permutation, scores, selection, validation
from leafwatch_train.survey.screening import screen
from leafwatch_train.survey.selection import Sites
from leafwatch_train.survey.sites import Question, read_survey
from leafwatch_train.survey.synthetic import PLANTED, TARGET, write_synthetic_survey

QUICK = ("--repeats", 1, "--folds", 3, "--jobs", 1)


@pytest.fixture(scope="module")
def trained(leafwatch_train, tmp_path_factory):
    table = write_synthetic_survey(tmp_path_factory.mktemp("survey") / "synthetic.csv", seed=100)
    model = table.with_suffix(".onnx")
    options = ("--target", TARGET, "--above", 0, "--above", 10, "--permutations", 0, *QUICK)
    result = leafwatch_train("survey", table, *options, "--out", model)
    assert result.exit_code == 0, result.stderr
    return model


def test_the_planted_inputs_are_found_and_only_selected_ones_are_asked_for(trained):
    manifest = Predictor.load(trained).manifest
    assert [head.above for head in manifest.heads] == [0, 10]
    assert set(manifest.heads[0].inputs) >= set(PLANTED)
    assert {each.name for each in manifest.inputs} == {
        name for head in manifest.heads for name in head.inputs
    }
    assert len(manifest.inputs) < 18
    assert manifest.beats_baseline


def test_most_planted_inputs_are_found_in_any_synthetic_survey(tmp_path):
    """Among 58 rows an effect is sometimes invisible, so no method finds every one."""
    found = []
    for seed in range(5):
        table = read_table(write_synthetic_survey(tmp_path / "synthetic.csv", seed))
        survey = read_survey(table, Question(TARGET, above=[0]))
        sites = Sites(survey.columns, survey.outcomes[0].y, None)
        found += selection.choose(sites, candidates("survey", "knn"), "brier", 0).inputs
    assert sum(name in PLANTED for name in found) >= 12
    assert len(found) < 5 * 12


def test_the_file_scores_another_synthetic_survey(trained, leafwatch, tmp_path):
    table = write_synthetic_survey(tmp_path / "other.csv", seed=1)
    lines = leafwatch("predict", "--json", "--model", trained, table).stdout.splitlines()
    diseased = read_table(table).numbers(TARGET) > 0
    assert roc_auc_score(diseased, [json.loads(line)["probability"] for line in lines]) > 0.85


def test_the_report_compares_every_learner(trained):
    first, _ = json.loads(trained.with_suffix(".json").read_text())["outcomes"]
    assert len(first["nested_by_method"]) == len(first["hold_out_by_method"]) == 6 + 2
    assert {each["name"] for each in first["screening"][:3]} == set(PLANTED)
    assert trained.with_suffix(".html").read_text().count("<img") == 2 + 2 * 4


def test_the_report_can_go_into_a_paper(trained):
    page, folder = trained.with_suffix(".html").read_text(), trained.with_name("synthetic-report")
    origin = json.loads(trained.with_suffix(".json").read_text())["provenance"]
    assert origin["command"].startswith("leafwatch-train survey ")
    assert (origin["seed"], len(origin["sha256"])) == (0, 2)
    assert page.index("that it had not seen, it found") < page.index("<h2>")
    assert "Varma S, Simon R (2006)" in (folder / "methods.txt").read_text(encoding="utf-8")
    points = read_table(min(folder.glob("table-*-effects-*.csv")))
    assert len(set(points.text("input"))) == len(Predictor.load(trained).manifest.heads[0].inputs)


def test_one_input_that_decides_everything_is_named(leafwatch_train, tmp_path):
    random = np.random.default_rng(0)
    shade, noise = random.normal(size=(2, 80))
    rows = zip(shade, noise, shade + random.normal(0, 0.6, 80) > 0, strict=True)
    (tmp_path / "a.csv").write_text(
        "shade,noise,sick\n" + "\n".join("{:.2f},{:.2f},{}".format(*row) for row in rows)
    )
    options = ("--target", "sick", "--permutations", 0, *QUICK, "--out", tmp_path / "a.onnx")
    assert (
        "One input decides nearly everything: Shade."
        in leafwatch_train("survey", tmp_path / "a.csv", *options).stdout
    )


def test_a_model_of_noise_says_so_first(leafwatch_train, tmp_path):
    random = np.random.default_rng(0)
    lines = [
        f"{random.normal():.2f},{random.choice(['a', '<b>'])},{random.choice(['Y', 'n'])}" for _ in range(58)
    ]
    (tmp_path / "noise.csv").write_text("\n".join(["x,<i>,sick", *lines]))
    model = tmp_path / "noise.onnx"
    options = ("--target", "sick", "--method", "svm", "--permutations", 19, *QUICK)
    result = leafwatch_train("survey", tmp_path / "noise.csv", *options, "--out", model)
    assert "does not beat its baseline" in result.stdout
    manifest, page = Predictor.load(model).manifest, model.with_suffix(".html").read_text()
    assert (manifest.method, manifest.beats_baseline) == ("svm", False)
    assert manifest.scores["outcomes"][0]["permutation_p"] > 0.05
    assert page.index("does not beat") < page.index("<h2>")
    assert "<i>" not in page
    assert "best AUC in 5 folds of three untuned learners" in page


def small_sites(groups=None):
    random = np.random.default_rng(0)
    x = random.normal(size=48)
    return Sites({"x": x, "noise": random.normal(size=48)}, (x + random.normal(0, 0.5, 48) > 0) * 1.0, groups)


def test_the_permutation_test_rejects_for_a_real_effect():
    plan = validation.Plan(method="knn", folds=3, repeats=1, permutations=19)
    assert validation.validate(small_sites(), plan, "").p_value == 1 / 20


def test_the_permutation_test_sees_an_interaction_without_any_single_effect():
    x = np.random.default_rng(0).normal(size=(6, 150))
    sites = Sites(dict(zip("abcdef", x, strict=True)), (x[0] * x[1] > 0) * 1.0, None)
    test = permutation.permutation_test(sites, 19, 0, 1, "")
    assert test.p_value == 1 / 20
    assert test.true_auc > 0.8 > 0.7 > max(test.shuffled_aucs)


def test_a_shuffle_is_scored_exactly_as_true_labels_are():
    shuffled = permutation.shuffle(small_sites(), np.random.default_rng([0, 0]))
    as_shuffle = permutation.permutation_test(small_sites(), 1, 0, 1, "").shuffled_aucs
    assert as_shuffle == [permutation.permutation_test(shuffled, 1, 0, 1, "").true_auc]


def test_a_shuffle_that_ties_counts_against_the_model():
    assert permutation.PermutationTest(0.7, [0.7, 0.8, 0.6]).p_value == 3 / 4


@pytest.mark.filterwarnings("error")
def test_a_shuffle_of_unequal_groups_may_leave_one_diseased_site_or_none():
    groups = np.repeat(np.arange(12), [13] * 3 + [1] * 9)
    sites = Sites(small_sites().columns, np.isin(np.arange(48), [0, 1, 2, 13, 14, 15, 26, 27]) * 1.0, groups)
    counts = {permutation.shuffle(sites, np.random.default_rng([0, index])).y.sum() for index in range(19)}
    assert {0, 1} <= counts
    assert np.isfinite(permutation.permutation_test(sites, 19, 0, 1, "").shuffled_aucs).all()


def test_no_label_of_a_tested_row_reaches_the_search():
    sites = small_sites()
    test = sites.split(4, 0)[0]
    flipped = Sites(sites.columns, np.where(test, 1 - sites.y, sites.y), None)
    [[one]], [[other]] = (
        validation.test_splits(each, validation.Plan(), [[test]], "") for each in (sites, flipped)
    )
    assert one.choice == other.choice
    np.testing.assert_array_equal(one.probabilities["blend"], other.probabilities["blend"])


@pytest.mark.parametrize("folds", [5, 12, 40])
def test_a_group_is_tested_once_and_whole(folds):
    sites = small_sites(np.arange(48) % 12)
    tested = [set(sites.groups[test]) for test in sites.split(folds, 0)]
    assert sorted(group for groups in tested for group in groups) == list(range(12))
    assert len(tested) == min(folds, 12)


def test_replicates_keep_their_shared_label_in_a_shuffle():
    groups = np.arange(48) % 12
    y = permutation.shuffle(Sites({}, (groups < 5) * 1.0, groups), np.random.default_rng(0)).y
    assert y.sum() == 20
    assert all(np.ptp(y[groups == group]) == 0 for group in range(12))
    assert (y != (groups < 5)).any()


def test_groups_of_unequal_size_stay_as_alike_in_a_shuffle():
    groups = np.repeat(np.arange(12), np.arange(1, 13))
    y = permutation.shuffle(Sites({}, (groups % 3 == 0) * 1.0, groups), np.random.default_rng(0)).y
    shares = [y[groups == group].mean() for group in range(12)]
    assert sorted(shares) == [0] * 8 + [1] * 4


def test_elimination_ends_in_single_steps():
    assert selection.sizes(35) == [35, 24, 17, 12, 8, 6, 4, 3, 2, 1]


def test_sensitivity_is_of_the_diseased_and_intervals_are_wilsons():
    y = np.array([1.0] * 8 + [0.0] * 7)
    probability = np.array([0.9] * 6 + [0.2] * 9)
    figures = scores.score(y, probability[None], None)
    assert (figures["sensitivity"], figures["specificity"]) == (0.75, 1)
    assert figures["accuracy_interval"] == pytest.approx([0.621, 0.963], abs=1e-3)  # 13 of 15
    assert figures["auc"] == pytest.approx(roc_auc_score(y, probability))
    assert figures["auc_interval"][0] < figures["auc"] < figures["auc_interval"][1]


def test_chi_square_and_its_residuals():
    kinds = np.array(["a"] * 20 + ["b"] * 20, object)
    [(result, _)] = screen({"kind": kinds}, np.array([1.0] * 15 + [0] * 20 + [1] * 5))
    assert result.statistic == pytest.approx(10)
    assert [row["adjusted residual"] for row in result.detail] == pytest.approx([10**0.5, -(10**0.5)])
