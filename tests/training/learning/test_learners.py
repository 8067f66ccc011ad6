from tests import needs

needs.library("sklearn")

import numpy as np
import pytest
from scipy.special import expit
from sklearn.svm import SVC, SVR

from leafwatch.base.errors import InputError, ModelError
from leafwatch.inference.prediction.manifest import Head, Input, TableManifest
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch_train.learning.columns import with_range
from leafwatch_train.learning.encoder import Encoder
from leafwatch_train.learning.export import export
from leafwatch_train.learning.kernels import SupportVectors
from leafwatch_train.learning.learners import LEARNERS, candidates
from leafwatch_train.learning.search import Trained


def rows(seed, count=120):
    """Whole numbers, so that neighbours tie and values fall on splits; with gaps."""
    random = np.random.default_rng(seed)
    dose, soil = random.integers(0, 9, count).astype(float), random.choice(["clay", "loam", ""], count)
    y = (dose + 3 * (soil == "clay") + random.normal(0, 1, count) > 5).astype(float)
    dose[::11] = np.nan
    return {"soil": soil.astype(object), "dose": dose, "flat": np.full(count, 0.1)}, y


def exported(path, trained, columns):
    inputs = [
        with_range(Input(name=name, label=name, column=name), values) for name, values in columns.items()
    ]
    head = Head(name="answer", title="answer", method="any", inputs=list(columns), beats_baseline=True)
    manifest = TableManifest(
        task="survey", name="test", method="any", target="y", inputs=inputs, heads=[head], beats_baseline=True
    )
    export(path, manifest, {"answer": trained}, columns)
    return Predictor.load(path)


def test_the_ten_published_learners_are_there():
    assert set(LEARNERS) >= {
        *("regression", "bpnn", "grnn", "svr"),
        *("decision-tree", "gradient-boosting", "logistic-regression", "random-forest", "knn", "svm"),
    }


@pytest.mark.parametrize("method", LEARNERS)
def test_each_learner_learns_and_the_node_agrees_with_it_on_new_rows(method, tmp_path):
    (columns, y), (new_columns, new_y) = rows(0), rows(1, 300)
    for candidate in candidates(LEARNERS[method].job, method):
        trained = Trained.fit([candidate], columns, y, seed=0)
        predictor = exported(tmp_path / "model.onnx", trained, columns)
        answers = np.array([each.probability for each in predictor.predict_columns(new_columns)], float)
        known = ~np.isnan(answers)
        assert known.mean() > 0.9
        assert answers[known] == pytest.approx(trained.predict(new_columns)[known], abs=2e-4)
        assert np.corrcoef(answers[known], new_y[known])[0, 1] > 0.6


@pytest.mark.parametrize("kept", ["soil", "dose"])
def test_a_blend_of_only_categories_or_only_numbers(kept, tmp_path):
    columns, y = rows(0)
    columns = {kept: columns[kept]}
    blend = Trained.fit(candidates("survey"), columns, y, seed=0)
    answer = exported(tmp_path / "model.onnx", blend, columns).predict({kept: columns[kept][1]})
    assert answer.probability == pytest.approx(blend.predict(columns)[1], abs=2e-4)


def test_support_vectors_answer_as_scikit_learn_does():
    (columns, y), (new_columns, _) = rows(0), rows(1)
    encoder = Encoder(columns)
    x, new = encoder(columns), encoder(new_columns)
    settings = {"C": 4, "gamma": 0.5 / x.shape[1]}
    values = SVR(**settings).fit(x, y).predict(new)
    assert SupportVectors(SVR, x, y, 4, 0.5).predict(new) == pytest.approx(values, abs=1e-9)
    decisions = SVC(**settings).fit(x, y).decision_function(new)
    assert SupportVectors(SVC, x, y, 4, 0.5).predict(new) == pytest.approx(expit(2 * decisions), abs=1e-9)


def test_a_graph_that_disagrees_with_its_source_is_not_written(tmp_path):
    class Wrong(Trained):
        def predict(self, columns):
            return super().predict(columns) + 0.01 * np.isnan(columns["flat"])  # no training row shows it

    columns, y = rows(0)
    with pytest.raises(ModelError, match="does not answer as the trained one does"):
        exported(tmp_path / "model.onnx", Wrong.fit(candidates("survey", "knn"), columns, y, 0), columns)
    assert not list(tmp_path.iterdir())


def test_the_encoder_fills_scales_and_codes():
    encoder = Encoder({"kind": np.array(["a", "b", ""], object), "x": np.array([1, np.nan, 3])})
    coded = encoder({"kind": np.array(["b", "new"], object), "x": np.array([np.nan, 3])})
    assert coded == pytest.approx(np.array([[0, 0, 1], [1.5**0.5, 0, 0]]))


def test_a_learner_of_the_other_job_is_refused():
    with pytest.raises(InputError, match='did you mean "svr"'):
        candidates("severity", "svm")
