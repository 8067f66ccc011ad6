"""The model that the manual shows works from a package of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.outside_package import install_package
from tests.site import SCAB, Site

MANUAL = (Path(__file__).parents[3] / "docs" / "python.md").read_text("utf-8")
ENTRY_POINTS = "[leafwatch.models]\nmuggy = muggy:Muggy\nbroken = no_such_module:Model\n"


def test_a_package_adds_a_model_with_its_disease_and_sentences(tmp_path):
    (source,) = re.findall(r"```py\n(# muggy\.py.*?)```", MANUAL, re.DOTALL)
    packages = install_package(tmp_path, "muggy", source, ENTRY_POINTS)
    rows = [f"2024-06-01T{hour:02}:00Z,22,{95 if 2 <= hour < 11 else 60}" for hour in range(12)]
    after_a_gap = "2024-06-02T12:00Z,22,60"
    (tmp_path / "night.csv").write_text("\n".join(["time,air_temp_c,rh_pct", *rows, after_a_gap]))
    result = subprocess.run(
        [sys.executable, "-m", "leafwatch", "replay", tmp_path / "night.csv", "--crop", "tomato", "--json"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(packages), *sys.path])},
        capture_output=True,
        text=True,
        check=True,
    )
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    (alert,) = (line for line in lines if line.get("subject") == "sooty-mould")
    assert alert["message"].startswith("Sooty mould: infection at 10:00 on 1 Jun. The air was muggy for 8 h.")
    assert [line["id"] for line in lines if line.get("disease") == "sooty-mould"] == [alert["id"]]
    assert any(
        "sooty-mould" in line["evidence"]["diseases"] for line in lines if line.get("subject") == "gap"
    )
    assert '"broken"' in result.stderr


def test_a_model_that_cannot_be_loaded_is_a_fault_of_the_node(tmp_path):
    packages = install_package(tmp_path, "muggy", "", "[leafwatch.models]\nbroken = no_such_module:Model\n")
    config = Site(tmp_path).configure(SCAB)
    for command in (["run", "--once"], ["status"]):
        result = subprocess.run(
            [sys.executable, "-m", "leafwatch", *command, "--config", config],
            env=os.environ | {"PYTHONPATH": os.pathsep.join([str(packages), *sys.path])},
            capture_output=True,
            text=True,
        )
    assert "an added model cannot be loaded: broken." in result.stdout
