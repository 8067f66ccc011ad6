import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sources.cameras import folder
from tests.sources.cameras.support import LEAF, camera


class Inbox:
    """A folder camera as the node uses it. The clock stands still, and a wait runs `meanwhile`."""

    def __init__(self, path):
        self.path, self.seen, self.now = path, set(), time.time()
        self.meanwhile = lambda: None

    def put(self, name, content=LEAF, age_s=0):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        os.utime(file, (self.now - age_s, self.now - age_s))
        return file

    def photos(self, **options):
        for new in folder.new_photos(camera("folder", path=self.path), self.seen.__contains__, **options):
            self.seen.add(new.key)
            yield new

    def scan(self, **options):
        return {new.name: new.photo for new in self.photos(**options)}


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    inbox = Inbox(tmp_path / "inbox")
    monkeypatch.setattr(
        folder, "time", SimpleNamespace(time=lambda: inbox.now, sleep=lambda _: inbox.meanwhile())
    )
    return inbox


def test_each_photo_comes_once_under_its_own_name_oldest_first(inbox):
    names = ["b/IMG_1.JPG", "olivo ñ #1.jpeg", "a/deep/IMG_1.JPG", "folder.jpg/x.png"]
    for index, name in enumerate(names):
        inbox.put(name, age_s=1000 - index)
    assert list(inbox.scan()) == names
    assert inbox.scan() == {}
    inbox.put("from last year.jpg", age_s=4e7)
    inbox.put("from a wrong clock.jpg", age_s=-4e7)
    assert len(inbox.scan()) == 2


def test_a_replaced_file_is_new_but_not_one_whose_rights_changed(inbox):
    inbox.put("latest.jpg", age_s=60)
    inbox.scan()
    other = draw_leaf("rust", 2)[: len(LEAF) - 2].ljust(len(LEAF) - 2, b"\0") + LEAF[-2:]
    file = inbox.put("latest.jpg", other)
    assert inbox.scan() == {"latest.jpg": other}
    file.chmod(0o400)
    inbox.path = inbox.path.rename(inbox.path.with_name("mounted elsewhere"))
    assert inbox.scan() == {}


def test_strays_are_passed_over(inbox):
    for name in [
        "notes.txt",
        "Thumbs.db",
        "._a.jpg",
        "a.jpg.part",
        ".Trash/a.jpg",
        "@eaDir/a.jpg",
        "data/e.jpg",
    ]:
        inbox.put(name)
    inbox.put("a.jpg")
    os.mkfifo(inbox.path / "pipe.jpg")
    (inbox.path / "gone.jpg").symlink_to("nowhere")
    (inbox.path / "loop").symlink_to(".")
    inbox.put("lost+found/b.jpg")
    assert list(inbox.scan(skip=inbox.path / "data")) == ["a.jpg"]


def test_the_node_never_feeds_on_its_own_copies(inbox):
    inbox.put("photos/kept.jpg")
    with pytest.raises(DeviceError, match="own data_dir"):
        inbox.scan(skip=inbox.path)


def test_a_name_that_is_not_utf8_can_be_stored_and_sent(inbox):
    inbox.put(os.fsdecode(b"a\xf1o.jpg"))
    assert list(inbox.scan()) == ["a\\xf1o.jpg"]


@pytest.mark.parametrize("so_far", [b"", LEAF[:5000], bytes(len(LEAF))], ids=["empty", "half", "reserved"])
def test_a_file_still_being_written_waits(inbox, so_far):
    inbox.put("a.jpg", so_far, age_s=20)
    inbox.put("b.jpg")
    assert list(inbox.scan()) == ["b.jpg"]
    inbox.put("a.jpg")
    assert inbox.scan() == {"a.jpg": LEAF}


def test_a_file_that_changes_or_goes_during_the_wait_is_left_for_the_next_look(inbox):
    inbox.put("a.tif", b"II*\0 no end mark tells when this is whole")
    leaving = inbox.put("b.jpg")
    inbox.meanwhile = lambda: (inbox.put("a.tif", b"II*\0 more"), leaving.unlink(missing_ok=True))
    assert inbox.scan() == {}
    assert inbox.scan() == {"a.tif": b"II*\0 more"}


def test_a_file_that_stays_broken_is_handed_over_to_be_reported(inbox):
    inbox.put("stalled.jpg", LEAF[:5000], age_s=31)
    inbox.put("text.jpg", b"not a photo")
    assert list(inbox.scan()) == ["stalled.jpg", "text.jpg"]
    inbox.put("stalled.jpg")
    assert inbox.scan() == {"stalled.jpg": LEAF}


def test_a_huge_file_is_reported_and_not_read(inbox):
    os.truncate(inbox.put("huge.tif"), 10**10)
    (new,) = inbox.photos()
    assert new.photo == b"" and new.problem.code == "photo-too-many-bytes"


def test_a_file_that_cannot_be_read_is_reported_after_the_others(inbox, monkeypatch):
    inbox.put("locked.jpg", age_s=100)
    inbox.put("open.jpg")
    plain_open = Path.open

    def locking_open(path, *arguments):  # root may read anything, so rights cannot show this
        if path.name == "locked.jpg":
            raise PermissionError(13, "Permission denied")
        return plain_open(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", locking_open)
        photos = inbox.photos()
        assert next(photos).name == "open.jpg"
        with pytest.raises(DeviceError, match=r"locked.jpg cannot be read"):
            next(photos)
    assert list(inbox.scan()) == ["locked.jpg"]


def test_a_missing_folder_is_a_fault(inbox):
    with pytest.raises(DeviceError, match=r"inbox does not exist; create or mount"):
        inbox.scan()


def test_one_scan_finds_a_photo_that_has_only_just_arrived(tmp_path):
    (tmp_path / "a.jpg").write_bytes(LEAF)
    assert [new.photo for new in folder.new_photos(camera("folder", path=tmp_path), lambda _: False)] == [
        LEAF
    ]
