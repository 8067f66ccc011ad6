import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from PIL import ImageFilter

from leafwatch.records.scan import ScanSettings
from leafwatch.sim.leaves import draw_leaf
from leafwatch.vision.classifier import LeafClassifier
from tests import needs
from tests.vision.photos import drawn, on_one_sheet, saved

needs.pytorch()


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    torch = needs.library("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def train(leafwatch_train, drawn_folder, tmp_path):
    def run(options):
        out = tmp_path / "model.onnx"
        result = leafwatch_train("leaf", drawn_folder, "--out", out, *options.split())
        assert result.exit_code == 0, result.stderr
        return out, json.loads(out.with_suffix(".json").read_text())

    return run


@pytest.fixture
def small_hybrid(monkeypatch):
    from leafwatch_train.leaf.methods import BACKBONES

    monkeypatch.setitem(BACKBONES, "vit", "vit_tiny_patch16_224")
    monkeypatch.setitem(BACKBONES, "vgg19", "resnet10t")


def test_a_folder_alone_gives_an_int8_model_with_every_check(train):
    out, figures = train("--method tiny --size 96x48 --epochs 120 --min-confidence rust=0.99")
    quantized, source = figures["methods"]
    assert min(quantized["accuracy"], source["accuracy"]) > 0.9
    assert all(
        each in out.with_suffix(".html").read_text()
        for each in ("Calibration", "worst mistakes", "image/svg")
    )

    classifier = LeafClassifier(out)
    assert classifier.manifest.scores["accuracy"] == quantized["accuracy"]
    assert (
        classifier.manifest.trust.min_confidence["rust"]
        == 0.99
        > classifier.manifest.trust.min_confidence["scab"]
    )
    assert classifier.judge(draw_leaf("scab", 0)).symptoms.keys() == {"scab"}
    blue_leaf = np.asarray(drawn("healthy"))[..., [0, 2, 1]]
    assert classifier.judge(saved(blue_leaf)).status == "unfamiliar"

    weights = [
        numpy_helper.to_array(each) for each in onnx.load(out).graph.initializer if len(each.dims) == 4
    ]
    assert {each.dtype for each in weights} == {np.dtype(np.int8)}
    assert max(np.abs(each).max() for each in weights) == 64


def test_a_glance_settles_only_clear_cases(train):
    out, figures = train("--method tiny --size 128x64 --epochs 160 --glance")
    assert figures["scores"]["accuracy"] > 0.9
    classifier = LeafClassifier(out)

    def decoded_width(photo, **scan):
        verdict, patches = classifier.examine(photo, ScanSettings(**scan))
        return verdict, patches[0].pixels.shape[1]

    clear = [decoded_width(draw_leaf("scab", seed)) for seed in range(10)]
    assert {(verdict.status, verdict.label) for verdict, width in clear if width == 240} == {("ok", "scab")}
    blurred, width = decoded_width(saved(drawn("healthy").filter(ImageFilter.GaussianBlur(5))))
    assert (blurred.status, width) == ("poor_image", 480)
    assert decoded_width(saved(np.asarray(drawn("healthy"))[..., [0, 2, 1]]))[1] == 480
    assert decoded_width(saved(on_one_sheet(["healthy", "scab"], columns=2)))[1] == 960
    assert decoded_width(draw_leaf("scab", 0), lesion_area=True)[1] == 480


@pytest.mark.parametrize("method", ["mobilenet", "slim"])
def test_the_default_start_needs_no_download_and_learns_in_moments(train, monkeypatch, method):
    monkeypatch.delattr("timm.models._builder.load_pretrained")
    _, figures = train(f"--method {method} --size 128x64 --epochs 25")
    assert figures["scores"]["accuracy"] > 0.9


def test_a_zip_file_is_taken_as_it_is(leafwatch_train, drawn_folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "labels", "zip", drawn_folder.parent, drawn_folder.name)
    options = ["--out", tmp_path / "m.onnx", "--method", "tiny", "--size", "96x48", "--epochs", "1"]
    assert leafwatch_train("leaf", archive, *options).exit_code == 0
    assert LeafClassifier(tmp_path / "m.onnx").manifest.classes == ["healthy", "rust", "scab"]
    (tmp_path / "cut.zip").write_bytes((tmp_path / "labels.zip").read_bytes()[:5000])
    assert "no whole ZIP file" in leafwatch_train("leaf", tmp_path / "cut.zip", *options).stderr


def test_a_teacher_sees_mixed_pictures_whose_labels_are_dropped():
    from leafwatch_train.leaf.teacher import mixed

    torch = needs.library("torch")
    plain = torch.arange(32, dtype=torch.uint8).view(32, 1, 1, 1).expand(32, 8, 8, 3)
    pictures, allowed = mixed(plain, torch.eye(32, dtype=torch.bool))
    is_untouched = (pictures == plain).flatten(1).all(dim=1)
    assert is_untouched.tolist() == [True] * len(allowed) + [False] * 12


def test_the_default_network_with_a_teacher_in_foliage(train, small_hybrid):
    out, figures = train("--no-pretrained --size 64 --epochs 1 --field --teacher vit-vgg19 --quantize-after")
    assert figures["methods"][0]["details"]["teacher"] == "vit-vgg19"
    assert out.stat().st_size < 2e6


@pytest.mark.parametrize(
    "options", ["--optimizer adagrad --folds 2", "--optimizer rmsprop --fine-tune --epochs 8"]
)
def test_a_large_network(train, options):
    out, figures = train(f"--method alexnet --no-pretrained --size 128x64 {options}")
    assert figures["scores"]["accuracy"] > 0.6
    assert len(figures["methods"][0].get("fold_accuracies", [])) == 2 * ("--folds" in options)
    assert "Without pretrained weights" in figures["warnings"][0]
    assert LeafClassifier(out).manifest.framing.median_filter


def test_a_hybrid_joins_a_transformer_and_a_convolutional_network(train, small_hybrid):
    out, figures = train("--method vit-vgg19 --no-pretrained --size 72x40")
    assert figures["scores"]["accuracy"] > 0.6
    assert {"Softmax", "MaxPool"} <= {node.op_type for node in onnx.load(out).graph.node}


def test_every_backbone_has_a_name_that_timm_knows():
    from leafwatch_train.leaf.methods import BACKBONES

    known = needs.library("timm").list_pretrained()
    assert [name for name in BACKBONES.values() if name not in known] == ["alexnet"]
