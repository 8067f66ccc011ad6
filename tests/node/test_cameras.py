import base64
import io
import os
import shutil
import sys
from datetime import timedelta

import pytest
from PIL import Image

from leafwatch.base.errors import DeviceError, ModelError
from leafwatch.config.root import load_config
from leafwatch.node.child import Judged
from leafwatch.node.node import Node
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import Verdict
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.vision.memory import Sight
from tests.site import NOON, SCAB, folder_camera, records, sensors


def command_camera(code, more=""):
    return (
        f'[[cameras]]\nname = "live"\ntype = "command"\nmodel = "{DRAWN_MODEL}"\n'
        f"command = ['{sys.executable}', '-c', '''{code}''']\n{more}\n"
    )


def test_each_file_is_judged_once_and_an_outbreak_alerted_once(site):
    site.configure(folder_camera())
    site.drop_photo("a.jpg", "healthy", seed=1)
    site.drop_photo("broken.jpg", seed=2, photo=b"not a photo")
    site.drop_photo("Blätter ü.JPG", "scab", seed=3)
    site.drop_photo("d.jpg", "scab", seed=4)
    with site.running():
        site.wait(hours=1)
    site.drop_photo("e.jpg", "scab", seed=5)
    with site.running() as node:
        photos, alerts = records(node, "photo"), records(node, "alert")
    assert [(photo["file"], photo["status"], photo["label"]) for photo in photos] == [
        ("a.jpg", "ok", "healthy"),
        ("broken.jpg", "unreadable", None),
        ("Blätter ü.JPG", "ok", "scab"),
        ("d.jpg", "ok", "scab"),
        ("e.jpg", "ok", "scab"),
    ]
    assert [(alert["kind"], alert["subject"]) for alert in alerts] == [("symptom", "scab")]
    evidence = alerts[0]["evidence"]
    assert Image.open(io.BytesIO(base64.b64decode(evidence["jpeg_base64"]))).format == "JPEG"
    kept = site.folder / "data" / "photos" / "evidence" / evidence["kept_as"]
    assert kept.read_bytes() == (site.inbox / evidence["file"]).read_bytes()


def test_weak_evidence_adds_up_across_a_restart(site, monkeypatch):
    def sees_weak_scab(_inference, _camera, _photo, _with_thumbnail, turn):
        reports = turn.memory.see_photo([Sight("scab", WHOLE_PHOTO, 0.8)])
        return Judged(Verdict(status="ok", label="scab"), "drawn", None, None, reports, turn.memory)

    monkeypatch.setattr("leafwatch.node.inference.Inference.judge", sees_weak_scab)
    site.configure(folder_camera())
    for seed, expected_alerts in [(1, 0), (2, 1)]:
        site.drop_photo(f"{seed}.jpg", "scab", seed)
        with site.running() as node:
            assert len(records(node, "alert")) == expected_alerts


def test_a_photo_keeps_its_exif_time_when_the_clock_was_never_set(site):
    exif, photo = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9003] = "2026:05:01 09:30:00"
    Image.open(io.BytesIO(draw_leaf("healthy", 1))).save(photo, "JPEG", exif=exif)
    site.configure(folder_camera(), node='timezone = "Europe/Madrid"')
    site.drop_photo("dated.jpg", seed=1, photo=photo.getvalue())
    site.drop_photo("plain.jpg", "healthy", seed=2)
    with site.running(start=NOON.replace(year=1970), is_set=False) as node:
        assert [(photo["time"], photo["time_trusted"]) for photo in records(node, "photo")] == [
            ("2026-05-01T07:30:00Z", True),
            ("1970-05-04T12:00:00Z", False),
        ]


def test_a_symptom_names_its_infection_and_the_camera_looks_more_often_while_it_is_due(site):
    site.configure(sensors(site.bus.port, every_s=3600), folder_camera(every_s=9000), SCAB)
    with site.running():
        site.wait(hours=20)
    with site.running(start=NOON + timedelta(days=12)) as node:
        site.drop_photo("spots.jpg")
        site.wait(seconds=3000)
        (symptom,) = records(node, "alert", kind="symptom")
        (infection,) = records(node, "alert", kind="infection", level="high")
    assert symptom["evidence"]["infection_id"] == infection["id"]
    assert symptom["reasons"][1]["code"] == "symptoms-stem-from"


def test_no_symptom_is_due_from_an_infection_that_a_spray_met(site, leafwatch):
    config = site.configure(sensors(site.bus.port, every_s=3600), folder_camera(), SCAB)
    with site.running():
        site.wait(hours=20)
    assert leafwatch("spray", "--config", config, "--at", "2026-05-04 13:00").exit_code == 0
    site.drop_photo("spots.jpg")
    with site.running(start=NOON + timedelta(days=12)) as node:
        assert records(node, "alert", kind="infection", level="high")
        (symptom,) = records(node, "alert", kind="symptom")
    assert "infection_id" not in symptom["evidence"]


def test_a_live_camera_keeps_to_daylight(site):
    (site.folder / "leaf.jpg").write_bytes(draw_leaf("healthy", 1))
    code = 'import os, sys; sys.stdout.buffer.write(open("leaf.jpg", "rb").read() + os.urandom(4))'
    site.configure(command_camera(code, 'every_s = 10800\ndaylight = "07:00-19:00"'))
    with site.running() as node:
        site.wait(hours=20)
        assert [photo["time"][11:16] for photo in records(node, "photo")] == [
            "12:00",
            "15:00",
            "18:00",
            "07:00",
        ]


def test_a_hung_camera_is_a_fault_of_its_own(site):
    camera = command_camera("import time; time.sleep(999)", "deadline_s = 0.2\nevery_s = 1800")
    site.configure(sensors(site.bus.port), camera, SCAB)
    with site.running() as node:
        site.wait(hours=15)
        alerts = records(node, "alert")
    assert [alert["subject"] for alert in alerts] == ["camera/live", "apple-scab", "apple-scab"]


def test_a_runtime_that_crashes_costs_no_weather_alert_and_no_photo(site, tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text("import os, signal; os.kill(os.getpid(), signal.SIGILL)")
    site.configure(sensors(site.bus.port), folder_camera(every_s=8 * 3600), SCAB)
    site.drop_photo("a.jpg", "healthy")
    with monkeypatch.context() as broken:
        broken.syspath_prepend(tmp_path)
        with site.running() as node:
            site.wait(hours=15)
            assert len(records(node, "alert", kind="infection", level="high")) == 1
            (fault,) = records(node, "alert", kind="fault")
    assert "SIGILL" in fault["message"] and "ONNX Runtime" in fault["message"]
    with site.running() as node:
        assert [photo["status"] for photo in records(node, "photo")] == ["ok"]


def test_a_camera_that_can_tell_nothing_is_a_fault(site):
    site.configure(folder_camera())
    for number in range(8):
        Image.new("RGB", (320, 240), (number, 0, 0)).save(site.inbox / f"{number}.jpg")
    with site.running() as node:
        (fault,) = records(node, "alert")
    assert fault["reasons"][0]["values"]["cause"]["code"] == "photo-dark"


def test_a_bad_model_ends_a_node_that_has_nothing_else_to_do(site):
    (site.folder / "cut.onnx").write_bytes(DRAWN_MODEL.read_bytes()[:5000])
    config = load_config(site.configure(folder_camera("cut.onnx")))
    with pytest.raises(ModelError, match=r"cut\.onnx: not a whole"), Node(config):
        pass
    site.configure(sensors(site.bus.port), folder_camera("cut.onnx"))
    with site.running() as node:
        assert "cut.onnx: not a whole" in records(node, "alert", kind="fault")[0]["message"]


def test_a_missing_execution_provider_is_an_error(site):
    config = load_config(
        site.configure('[inference]\nproviders = ["CUDAExecutionProvider"]', folder_camera())
    )
    with pytest.raises(ModelError, match="CUDAExecutionProvider is not in"), Node(config):
        pass


@pytest.mark.parametrize("configured", ["olive", "olive.onnx"])
def test_an_installed_model_is_taken_up_and_a_bad_one_is_not(site, leafwatch, configured):
    from leafwatch.base.model_paths import find_model

    shutil.copy(find_model("olive"), site.folder / "olive.onnx")
    (site.folder / "cut.onnx").write_bytes(DRAWN_MODEL.read_bytes()[:5000])
    config = site.configure(folder_camera(configured))

    def model_of_next_photo(seed):
        site.drop_photo(f"{seed}.jpg", "healthy", seed)
        site.wait(minutes=15)
        return records(node, "photo")[-1]["model"]

    with site.running() as node:
        assert model_of_next_photo(1) == "olive"
        refused = leafwatch(
            "models", "install", site.folder / "cut.onnx", "--as", "olive", "--config", config
        )
        assert refused.exit_code == 1 and f"{site.folder}/cut.onnx: not a whole" in refused.stderr
        assert model_of_next_photo(2) == "olive"
        installed = leafwatch("models", "--config", config, "install", DRAWN_MODEL, "--as", "olive")
        assert "It now serves camera row-3" in installed.stdout
        assert model_of_next_photo(3) == "drawn"
        with open(installed.stdout.split()[2].rstrip("."), "r+b") as in_service:  # noqa: PTH123
            in_service.truncate(5000)
        assert model_of_next_photo(4) == "drawn"


def live_camera(site, label):
    (site.folder / "leaf.jpg").write_bytes(draw_leaf(label, 1))
    code = 'import os, sys; sys.stdout.buffer.write(open("leaf.jpg", "rb").read() + os.urandom(4))'
    return command_camera(code)


def test_an_exception_with_every_photo_is_a_fault(site, monkeypatch):
    monkeypatch.setattr("leafwatch.node.photos.CameraJudge.take", lambda *_: 1 / 0)
    site.configure(live_camera(site, "scab"))
    with site.running() as node:
        site.wait(minutes=40)
        assert [alert["subject"] for alert in records(node, "alert")] == ["camera/live/software"]


def test_a_live_photo_that_ends_the_child_is_kept(site, monkeypatch):
    def dies(*_):
        raise DeviceError("the vision process died")

    monkeypatch.setattr("leafwatch.node.inference.Inference.judge", dies)
    site.configure(live_camera(site, "scab"))
    with site.running() as node:
        assert len(node.photos.all()) == 1 and "camera/live" in node.status.current.faults


def test_a_photo_for_which_memory_ran_out_is_tried_again_and_holds_up_no_other(site):
    site.configure(folder_camera())
    with site.running() as node:
        judge, large = node.inference.judge, draw_leaf("scab", 1)

        def short_of_memory(camera, photo, *more):
            if photo == large:
                raise DeviceError("the vision process was killed")
            return judge(camera, photo, *more)

        node.inference.judge = short_of_memory
        site.drop_photo("large.jpg", seed=1, photo=large)
        site.drop_photo("small.jpg", "healthy", seed=2)
        site.wait(hours=5)
        assert [photo["file"] for photo in records(node, "photo")] == ["small.jpg"]
        (fault,) = records(node, "alert")
        assert fault["reasons"][0]["values"]["file"] == "large.jpg"
        node.inference.judge = judge
        site.wait(hours=7)
        assert [photo["label"] for photo in records(node, "photo")] == ["healthy", "scab"]
        assert not node.status.current.faults


def test_a_photo_folder_that_cannot_be_read_costs_no_alert(site):
    (routine := site.folder / "data" / "photos" / "routine").mkdir(parents=True)
    (routine / "loop").symlink_to("loop")
    site.configure(live_camera(site, "scab"))
    with site.running() as node:
        assert [alert["subject"] for alert in records(node, "alert")] == ["scab"]


def test_an_outbreak_stamped_by_a_clock_that_ran_ahead_does_not_hide_the_next(site):
    site.configure(folder_camera())
    for seed, year in enumerate([2036, 2026, 2027], start=1):
        site.drop_photo(f"{seed}.jpg", "scab", seed)
        os.utime(site.inbox / f"{seed}.jpg", (NOON.replace(year=year).timestamp(),) * 2)
        with site.running(start=NOON.replace(year=year)) as node:
            alerts = records(node, "alert", kind="symptom")
    assert [alert["time"][:4] for alert in alerts] == ["2036", "2027"]


def test_a_folder_that_was_fed_daily_and_goes_quiet_is_a_fault(site):
    site.configure(folder_camera(every_s=86400))
    with site.running() as node:
        for day in range(4):
            site.drop_photo(f"{day}.jpg", "healthy", seed=day)
            site.wait(days=1)
        site.wait(days=2)
        assert not records(node, "alert")
        site.wait(days=1)
        assert [alert["subject"] for alert in records(node, "alert")] == ["camera/row-3/folder"]


def test_renaming_a_folder_camera_or_its_node_makes_no_photo_new(site):
    site.drop_photo("old.jpg")
    for old_name, name in [("", ""), ("row-3", "row-4"), ("house-1", "house-2")]:
        config = site.configure(folder_camera())
        config.write_text(config.read_text().replace(old_name, name))
        with site.running(start=site.clock.now() + timedelta(days=20)) as node:
            assert (len(records(node, "photo")), len(records(node, "alert"))) == (1, 1)
