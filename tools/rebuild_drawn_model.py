"""Rebuilds the tiny model that the demo and the tests use, from drawn leaves.

python tools/rebuild_drawn_model.py [OUT.onnx]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from leafwatch.sim.leaves import DRAWN_LABELS, DRAWN_MODEL, draw_leaf
from leafwatch_train.commands import main as leafwatch_train

SEEDS = range(10**6, 10**6 + 80)  # far from those that the demo and the tests draw

with tempfile.TemporaryDirectory() as folder:
    for label in DRAWN_LABELS:
        Path(folder, label).mkdir()
        for seed in SEEDS:
            Path(folder, label, f"{seed}.jpg").write_bytes(draw_leaf(label, seed))
    out = f"{folder}/drawn.onnx"
    options = [
        "--method",
        "tiny",
        "--size",
        "96x48",
        "--epochs",
        "40",
        "--credit",
        "Synthetic: drawn leaves.",
    ]
    leafwatch_train(["leaf", folder, "--out", out, *options], standalone_mode=False)
    shutil.copy(out, sys.argv[1] if len(sys.argv) > 1 else DRAWN_MODEL)
