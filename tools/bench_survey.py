"""Times the survey's search against the same search written plainly with RFECV and GridSearchCV.

    python tools/bench_survey.py

A default run is 17 such searches and a permutation test. The table is synthetic.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRFClassifier

from leafwatch.tables import read_table
from leafwatch_train.learning.learners import LEARNERS, candidates
from leafwatch_train.learning.search import run_all
from leafwatch_train.survey import selection, synthetic
from leafwatch_train.survey.sites import Question, read_survey


def plain_search(path: Path, xgboost: bool, seed: int) -> None:
    """The same folds, tree counts, grids and number of elimination steps. The SVM skips its probabilities."""
    table = pd.read_csv(path)
    y = table.pop(synthetic.TARGET) > 0
    x = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=False),
    ).fit_transform(table)
    folds = StratifiedKFold(selection.INNER_FOLDS, shuffle=True, random_state=seed)
    forest: Callable[..., Any] = partial(RandomForestClassifier, max_depth=8)
    boosting: Callable[..., Any] = GradientBoostingClassifier
    leaf = "min_samples_leaf"
    if xgboost:
        forest = partial(XGBRFClassifier, max_depth=8, subsample=0.63, colsample_bynode=0.3, n_jobs=1)
        boosting, leaf = partial(XGBClassifier, n_jobs=1), "min_child_weight"
    step = math.ceil((x.shape[1] - 1) / (len(selection.sizes(table.shape[1])) - 1))
    ranker = forest(n_estimators=selection.RANKING_TREES, random_state=seed)
    x = RFECV(ranker, step=step, cv=folds, scoring="neg_brier_score").fit_transform(x, y)
    searches = {
        "logistic-regression": (LogisticRegression(solver="liblinear"), {"c": "C"}),
        "decision-tree": (DecisionTreeClassifier(criterion="entropy"), {"depth": "max_depth"}),
        "random-forest": (forest(n_estimators=100), {"leaf": leaf}),
        "gradient-boosting": (boosting(n_estimators=50, learning_rate=0.15), {"depth": "max_depth"}),
        "knn": (KNeighborsClassifier(), {"k": "n_neighbors"}),
        "svm": (SVC(), {"c": "C", "gamma": "gamma"}),
    }
    for method, (estimator, names) in searches.items():
        grid = {names[key]: values for key, values in LEARNERS[method].grid.items()}
        scoring = "accuracy" if method == "svm" else "neg_brier_score"
        GridSearchCV(estimator, grid, cv=folds, scoring=scoring, refit=False).fit(x, y)


def own_search(path: Path, seed: int) -> None:
    survey = read_survey(read_table(path), Question(synthetic.TARGET, above=[0]))
    sites = selection.Sites(survey.columns, survey.outcomes[0].y, None)
    run_all([partial(selection.choose, sites, candidates("survey"), "brier", seed)], 1, "Search")


@click.command(help=__doc__)
@click.option("--searches", default=3, show_default=True, help="How many of each kind to time.")
def main(searches: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = synthetic.write_synthetic_survey(Path(folder, "synthetic.csv"))
        ways = {
            "Leafwatch": partial(own_search, path),
            "plain, scikit-learn": partial(plain_search, path, False),
            "plain, with XGBoost's trees": partial(plain_search, path, True),
        }
        seconds = {}
        for name, search in ways.items():
            start = time.process_time()
            with threadpool_limits(1):
                for seed in range(searches):
                    search(seed)
            seconds[name] = (time.process_time() - start) / searches
        for name, each in seconds.items():
            print(f"{name}: {each:.2f} CPU s a search; ours takes {seconds['Leafwatch'] / each:.2f} of that")

        program = [Path(sys.executable).with_name("leafwatch-train"), "survey", path]
        options = ["--target", synthetic.TARGET, "--above", "0", "--out", str(path.with_suffix(".onnx"))]
        start = time.perf_counter()
        subprocess.run([*map(str, program), *options], check=True)
        clock_s, cpu_s = time.perf_counter() - start, os.times().children_user + os.times().children_system
        print(f"A default run: {clock_s:.0f} s on the clock, {cpu_s:.0f} CPU s")


if __name__ == "__main__":
    main()
