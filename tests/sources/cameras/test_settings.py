from datetime import time
from pathlib import Path

import pytest

from leafwatch.base.errors import InputError
from leafwatch.base.settings import Settings, read_settings
from leafwatch.sources.cameras.settings import CameraSettings
from tests.sources.cameras.support import camera


class Cameras(Settings):
    cameras: list[CameraSettings]


@pytest.fixture
def read(tmp_path):
    def read(keys):
        (tmp_path / "node.toml").write_text(f'[[cameras]]\nname = "a"\nmodel = "olive"\n{keys}')
        return read_settings(tmp_path / "node.toml", Cameras).cameras[0]

    return read


@pytest.mark.parametrize(
    ("daylight", "hours"),
    [
        ("07:00-19:00", range(7, 19)),
        (" 6.30 – 20 ", range(7, 20)),
        ("8 to 24", range(8, 24)),
        ("22:00-02:00", [0, 1, 22, 23]),
        ("00:00-24:00", range(24)),
        ("Always", range(24)),
    ],
)
def test_a_live_camera_sleeps_outside_daylight(daylight, hours):
    settings = camera("usb", daylight=daylight)
    assert [hour for hour in range(24) if settings.is_awake(time(hour))] == list(hours)


def test_by_default_only_a_folder_is_awake_at_night():
    assert camera("folder", path="inbox").is_awake(time(3))
    assert not camera("usb").is_awake(time(3)) and camera("usb").is_awake(time(12))


def test_paths_start_at_the_configuration(read, tmp_path):
    assert read('type = "Folder"\npath = "inbox"').path == tmp_path / "inbox"
    assert read('type = "command"\ncommand = ["./snap", 1]').working_dir == tmp_path
    assert read('type = "usb"\ndevice = 2').device == Path("/dev/video2")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "`type` is missing"),
        ('type = "rstp"', 'did you mean "rtsp"'),
        ('type = "rtsp://admin:hunter2@camera"', "unknown type"),
        ('type = "usb"\nwidht = 640', 'did you mean "width"'),
        ('type = "usb"\nsettle_s = 20', "twice settle_s"),
        *(
            (f'type = "usb"\ndaylight = "{span}"', "24-hour")
            for span in ["7-6", "7:00-6:00", "7am-7pm", "9-9", "7-24:30"]
        ),
        ('type = "command"\ncommand = "snap -p hunter2"', "write a list"),
        ('type = "command"\ncommand = [["hunter2"]]', "command #1"),
        ('type = "rtsp"\nurl = "admin:hunter2@camera/live"', "start the address with rtsp://"),
        ('type = "rtsp"\nurl = "rtsps://admin:hunter2@camera"', "start the address with rtsp://"),
        ('type = "rtsp"\nurl = "rtsp://admin:hunter2#x@camera"', "`password`"),
        ('type = "rtsp"\nurl = "rtsp://admin:123/hunter2@camera"', "`password`"),
        ('type = "http"\nurl = "http://admin:[hunter2@camera"', "`password`"),
        ('type = "http"\nurl = "http:///x?p=hunter2"', "no valid host"),
        ('type = "http"\nurl = "http://camera"\npassword = "hunter2"', "needs a `username`"),
    ],
)
def test_a_mistake_names_the_place_and_the_cure_but_no_password(read, keys, message):
    with pytest.raises(InputError, match=message) as mistake:
        read(keys)
    assert "node.toml: cameras #1" in str(mistake.value) and "hunter2" not in str(mistake.value)


@pytest.mark.parametrize(
    "settings",
    [
        camera("rtsp", url="rtsp://admin:hunter2@camera/password=hunter2?p=hunter2"),
        camera("http", url="http://camera", username="admin", password="hunter2"),
        camera("command", command=["snap", "-p", "hunter2"]),
    ],
)
def test_settings_never_show_a_password(settings):
    address = getattr(settings, "address", "")
    assert "hunter2" not in f"{settings} {settings!r} {settings.model_dump_json()} {address} {address!r}"


def test_an_address_is_read_as_users_type_it():
    address = camera("rtsp", url=" RTSP://admin:p@ss%21@[::1]/my stream?a=1&b=%20 ").address
    assert (str(address), address.target) == ("rtsp://[::1]:554", "/my%20stream?a=1&b=%20")
    assert (address.username, address.password) == ("admin", "p@ss!")
