"""The methods without a network: 33 features, scaled, reduced by PCA, then a forest, boosting or a stack."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from leafwatch.base.errors import ModelError
from leafwatch.vision.decode import Pixels
from leafwatch.vision.features import NAMES, leaf_features
from leafwatch_train.export import ML_OPSET, OPSET, runnable
from leafwatch_train.leaf.dataset import Answers, Dataset, Floats, Trained
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.splits import make_folds

PCA_SIZES = (6, 12, 20, 30)
_LEAST_PROBABILITY = 0.003  # a forest says 0, which has no logarithm

update_registered_converter(
    XGBClassifier,
    "XGBoostXGBClassifier",
    calculate_linear_classifier_output_shapes,
    convert_xgboost,
    options={"nocl": [True, False], "zipmap": [True, False, "columns"]},
)


def learn(dataset: Dataset, recipe: Recipe) -> Trained:
    features, targets = _features(dataset.pictures()), dataset.targets()
    folds = make_folds([sample.label for sample in dataset.samples], dataset.groups, 3, recipe.seed)
    fewest = min(np.bincount(targets[kept]).min() for kept, _ in folds)
    learner, grid = _learner(recipe, fewest)
    pipeline = Pipeline([("scale", StandardScaler()), ("pca", PCA(svd_solver="full")), ("learner", learner)])
    sizes = sorted({min(size, *(len(kept) - 1 for kept, _ in folds)) for size in PCA_SIZES})
    grid = {"pca__n_components": sizes} | {f"learner__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, scoring="f1_macro", cv=folds, error_score="raise").fit(
        features, targets
    )
    details = {name.split("__", 1)[1]: value for name, value in search.best_params_.items()}
    details["cross_validated_macro_f1"] = round(float(search.best_score_), 4)
    best = search.best_estimator_
    return Trained(partial(_answer, best), partial(_export, best, features), details)


def _learner(recipe: Recipe, fewest: int) -> tuple[Any, dict[str, list[Any]]]:
    """The learner and its grid. `fewest` is how many photos the smallest class may have."""
    forest = partial(RandomForestClassifier, 100, random_state=recipe.seed)
    if recipe.method == "forest":
        return forest(), {"min_samples_leaf": [1, 3], "max_features": ["sqrt", 0.5]}
    if recipe.method == "xgboost":
        boosting = XGBClassifier(
            n_estimators=100, subsample=0.8, max_bin=64, n_jobs=1, random_state=recipe.seed
        )
        return boosting, {"max_depth": [3, 6], "learning_rate": [0.1, 0.3]}
    if fewest < 5:
        raise ModelError("--method stack needs at least 12 photos a class; take more, or use --method forest")
    simple = [
        # A bare SVC is converted wrongly inside a stack of two classes.
        ("svm", CalibratedClassifierCV(SVC(), cv=3, ensemble=False)),
        ("neighbours", KNeighborsClassifier(5)),
        ("logistic", LogisticRegression(max_iter=1000)),
        ("bayes", GaussianNB()),
    ]
    return StackingClassifier(simple, forest(min_samples_leaf=3), cv=4), {"svm__estimator__C": [3, 30]}


def _features(pictures: Sequence[Pixels]) -> Floats:
    return np.stack([leaf_features(picture) for picture in progress(pictures, "Features")])


def _answer(pipeline: Pipeline, pictures: Sequence[Pixels]) -> Answers:
    features = _features(pictures)
    return np.log(pipeline.predict_proba(features) + _LEAST_PROBABILITY), features


def _export(pipeline: Pipeline, features: Floats) -> onnx.ModelProto:
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", FutureWarning
        )  # the converter reads attributes that are on their way out
        network: onnx.ModelProto = to_onnx(
            pipeline,
            initial_types=[("features", FloatTensorType([None, len(NAMES)]))],
            options={id(pipeline): {"zipmap": False}},
            target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
        )
    # Trees split at the training rows' own values, where rounding picks the branch; so blends are compared.
    features = 0.97 * features + 0.03 * features[::-1]
    gaps = np.abs(
        runnable(network).run({"features": features})["probabilities"] - pipeline.predict_proba(features)
    )
    if np.mean(gaps.max(axis=1) > 0.03) > 0.02:
        raise ModelError("The exported model does not answer as the trained one does, so it was not written")
    graph = network.graph
    graph.initializer.append(numpy_helper.from_array(np.array(_LEAST_PROBABILITY, np.float32), "least"))
    graph.node.append(helper.make_node("Add", ["probabilities", "least"], ["never_zero"]))
    graph.node.append(helper.make_node("Log", ["never_zero"], ["logits"]))
    graph.node.append(helper.make_node("Identity", ["features"], ["embedding"]))
    del graph.output[:]
    graph.output.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("logits", "embedding")
    )
    for (
        opset
    ) in network.opset_import:  # the converter writes the oldest that will do; what is added needs ours
        opset.version = OPSET if opset.domain == "" else opset.version
    return network
