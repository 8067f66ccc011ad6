import os
import subprocess
import sys

from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf


def test_onnx_runtime_makes_no_telemetry_id(tmp_path):
    (home := tmp_path / "home").mkdir()
    (photo := tmp_path / "leaf.jpg").write_bytes(draw_leaf("healthy", 1))
    # A bare environment: the runtime also keeps quiet where it finds the variables of a CI system.
    environment = {"HOME": str(home), "PATH": os.defpath}
    command = [sys.executable, "-m", "leafwatch", "classify", "--model", DRAWN_MODEL, photo]
    subprocess.run(command, env=environment, check=True)
    assert list(home.rglob("*")) == []
