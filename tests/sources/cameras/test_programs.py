"""The cameras that are another program: command, rpicam and jetson."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sources.cameras.capture import take_photo
from tests import needs
from tests.isolated_calls import wait_for_the_end_of
from tests.sources.cameras.support import LEAF, camera, capture, pixels
from tests.waiting import wait_until

HANG = "sleep 600 & echo $$ $! > new; mv new pids; wait"


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(LEAF)
    return lambda line, *arguments, **keys: camera(
        "command", command=["sh", "-c", line, *arguments], working_dir=tmp_path, **keys
    )


@pytest.fixture
def install(tmp_path, monkeypatch):
    (tmp_path / "leaf.jpg").write_bytes(LEAF)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    "line", ["cat leaf.jpg", "echo chatter; cp leaf.jpg {file}", "cat leaf.jpg; sleep 600 &"]
)
def test_the_photo_is_the_output_or_the_named_file(shell, isolated, line):
    assert take_photo(shell(line), isolated) == LEAF


def test_arguments_stay_text(tmp_path):
    text = "$(touch x); * {a} $HOME"
    assert capture(camera("command", command=["printf", "%s", text], working_dir=tmp_path)) == text.encode()


@pytest.mark.parametrize("line", [HANG, f"exec >&- 2>&-; {HANG}"])
def test_a_hung_command_is_ended_with_its_children_and_the_next_capture_works(
    shell, isolated, tmp_path, line
):
    with pytest.raises(DeviceError, match="did not finish within 2 s"):
        take_photo(shell(line, deadline_s=2), isolated)
    wait_for_the_end_of(tmp_path / "pids")
    assert take_photo(shell("cat leaf.jpg"), isolated) == LEAF


def test_a_hung_command_holds_up_no_other_camera(shell, isolated, tmp_path):
    with ThreadPoolExecutor() as threads:
        slow = shell("touch started; until [ -e go ]; do sleep 0.05; done; cat leaf.jpg", deadline_s=200)
        hung = threads.submit(take_photo, slow, isolated)
        wait_until((tmp_path / "started").exists)
        assert take_photo(shell("cat leaf.jpg"), isolated) == LEAF
        assert not hung.done()
        (tmp_path / "go").touch()


def test_a_command_dies_with_a_killed_node(tmp_path):
    line = f"head -c 200000 /dev/zero; {HANG}"  # more than a pipe holds, so the node has begun to read
    script = "from leafwatch.sources.cameras.program import *\n"
    script += f"run_for_photo(['sh', '-c', {line!r}], 600, '')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as node:
        try:
            wait_until((tmp_path / "pids").exists)
        finally:
            node.kill()
    wait_for_the_end_of(tmp_path / "pids")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('echo "$0: 401 Unauthorized" >&2; exit 22', "exit status 22. The login was refused"),
        ("set -x; PASSWORD=hunter2 false", "exit status 1. Run it by hand"),
        ("echo $0 >&2", "wrote no photo"),
        ("echo {file}", "wrote no photo"),
        ("kill -SEGV $$", "exit status -11"),
        ("echo $0", "not a JPEG"),
        ("head -c 9000 leaf.jpg", "cut off"),
        ("cat /dev/zero", "larger than 64 MB"),
    ],
)
def test_a_failure_is_explained_without_the_password(shell, isolated, capfd, line, cause):
    with pytest.raises(DeviceError, match=cause) as failure:
        take_photo(shell(line, "admin:hunter2"), isolated)
    assert "hunter2" not in "".join([str(failure.value), *capfd.readouterr()])


def test_a_whole_line_given_as_the_program_is_not_shown():
    with pytest.raises(DeviceError, match="cannot be started") as failure:
        capture(camera("command", command=["snap --password hunter2"]))
    assert "hunter2" not in str(failure.value)


def test_cameras_load_no_native_library_into_the_node(tmp_path):
    (tmp_path / "leaf.jpg").write_bytes(LEAF)
    script = """
import sys
from leafwatch.sources.cameras import capture, folder, http, settings
camera = settings.CommandCamera(name="a", type="command", model="olive", command=["cat", "leaf.jpg"])
capture.take_photo(camera, capture.IsolatedProcess())
print(sorted({"cv2", "numpy", "onnxruntime", "PIL"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"[]\n"


def test_rpicam_still_is_given_time_to_settle(install):
    install("rpicam-still", 'echo "$@" > arguments; cat leaf.jpg')
    assert capture(camera("rpicam", index=1, options=["--lens-position", 4])) == LEAF
    expected = "--nopreview --camera 1 --timeout 2000 --width 1920 --height 1080 --output - --lens-position 4"
    assert Path("arguments").read_text().strip() == expected


def test_rpicam_stills_own_error_is_explained(install):
    install("rpicam-still", "echo 'ERROR: *** no cameras available ***' >&2; echo INFO bye >&2; exit 255")
    with pytest.raises(DeviceError, match="finds no camera"):
        capture(camera("rpicam"))


def test_a_missing_rpicam_still_names_its_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DeviceError, match="apt install rpicam-apps"):
        capture(camera("rpicam"))


def test_the_jetson_pipeline_keeps_its_last_frame(install):
    """Real GStreamer, with its test source and encoder in place of NVIDIA's. That source blinks."""
    swaps = (
        "s/nvarguscamerasrc sensor-id=1/videotestsrc pattern=blink/; s/(memory:NVMM)//; s/nvjpegenc/jpegenc/"
    )
    install(
        "gst-launch-1.0",
        f"echo GST_ARGUS: hello; exec {needs.program('gst-launch-1.0')} $(echo \"$@\" | sed '{swaps}')",
    )
    one, next_one = (
        pixels(capture(camera("jetson", index=1, width=64, height=48, settle_s=s))) for s in (2, 2.1)
    )
    assert one.shape == (48, 64, 3)
    assert abs(one.mean() - next_one.mean()) > 200
