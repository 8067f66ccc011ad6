import json
import shutil
import subprocess
import sys

import pytest

from leafwatch.sim.leaves import draw_leaf
from leafwatch.vision.classifier import LeafClassifier
from tests import needs

needs.library("sklearn")

WITHOUT_TORCH = """
import sys
from leafwatch_train.commands import main
main(sys.argv[1:], standalone_mode=False)
assert "torch" not in sys.modules
"""


def test_the_stack_trains_without_torch_and_runs_on_the_node(drawn_folder, tmp_path):
    arguments = [
        "leaf",
        drawn_folder,
        "--out",
        tmp_path / "m.onnx",
        "--method",
        "stack",
        "--compare",
        "xgboost",
    ]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], check=True)
    stack, boosting = json.loads((tmp_path / "m.json").read_text())["methods"]
    assert min(stack["accuracy"], boosting["accuracy"]) > 0.8
    assert stack["details"]["n_components"] in (6, 12, 20, 30)
    assert LeafClassifier(tmp_path / "m.onnx").judge(draw_leaf("rust", 0)).label == "rust"


@pytest.mark.parametrize("method", ["stack", "forest", "xgboost"])
def test_two_classes_and_no_test_folder(leafwatch_train, drawn_folder, tmp_path, method, monkeypatch):
    monkeypatch.setattr("leafwatch_train.leaf.classic.PCA_SIZES", (6,))
    shutil.copytree(drawn_folder / "train" / "healthy", tmp_path / "in" / "sano")
    shutil.copytree(drawn_folder / "train" / "rust", tmp_path / "in" / "<b>roya")
    (tmp_path / "in" / "sano" / "cut.jpg").write_bytes(draw_leaf("healthy", 0)[:2000])
    out = tmp_path / "m.onnx"
    result = leafwatch_train("leaf", tmp_path / "in", "--out", out, "--method", method, "--healthy", "Sano")
    assert result.exit_code == 0
    assert "cut.jpg: The photo is damaged" in result.stderr
    assert "no test/ folder" in result.stderr
    assert "<b>roya" not in out.with_suffix(".html").read_text()
    classifier = LeafClassifier(out)
    assert [classifier.judge(draw_leaf(each, 0)).label for each in ("healthy", "rust")] == ["sano", "<b>roya"]


def test_an_option_that_would_do_nothing_is_refused(leafwatch_train, drawn_folder, tmp_path):
    result = leafwatch_train(
        "leaf", drawn_folder, "--out", tmp_path / "m.onnx", "--method", "stack", "--field"
    )
    assert "--field has no effect" in result.stderr
