import errno
from zipfile import ZipFile

import pytest

from leafwatch.base.photo_paths import find_photos
from leafwatch_train.leaf.unpacking import unpacked


def zipped(path, names):
    with ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    return path


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["scab/row 3..jpg", "rust etc../1.jpg"], {"scab/row 3..jpg", "rust etc../1.jpg"}),
        (["scab\\", "scab\\1.jpg"], {"scab/1.jpg"}),
        (["../scab/1.jpg", "..\\rust\\1.jpg"], {"scab/1.jpg", "rust/1.jpg"}),
    ],
)
def test_every_photo_of_a_zip_file_is_unpacked_inside_its_folder(tmp_path, names, expected):
    with unpacked(zipped(tmp_path / "set.zip", names)) as folder:
        assert {path.relative_to(folder).as_posix() for path in find_photos(folder.parent)} == expected


def test_a_full_disk_is_not_blamed_on_the_zip_file(leafwatch_train, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", fail)
    archive = zipped(tmp_path / "set.zip", ["scab/1.jpg"])
    result = leafwatch_train("leaf", archive, "--out", tmp_path / "m.onnx", "--method", "stack")
    assert "No space left" in result.stderr
