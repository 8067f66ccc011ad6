import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.base.errors import DeviceError
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sources.cameras.capture import refuse_damaged, take_photo
from leafwatch.sources.cameras.encoded import fingerprint, is_cut_off
from leafwatch.vision.classifier import LeafClassifier
from tests import needs
from tests.sources.cameras.support import LEAF, camera, encoded, greened, pixels, smeared

SCENE = pixels(LEAF)
DAMAGED = {
    "black": np.zeros_like(SCENE),
    "flat green": greened(SCENE, 0),
    "green below": greened(SCENE, 0.85),
    "smeared": smeared(SCENE),
    "smeared band": np.concatenate([smeared(SCENE)[:240], SCENE[240:]]),
}


@pytest.fixture
def symptoms(tmp_path, isolated):
    """What the node would find, if a live camera gave this photo."""
    classifier = LeafClassifier(DRAWN_MODEL)

    def symptoms(photo, previous=None):
        (tmp_path / "frame").write_bytes(photo)
        settings = camera("command", command=["cat", "frame"], working_dir=tmp_path)
        try:
            return set(classifier.judge(take_photo(settings, isolated, previous)).symptoms)
        except DeviceError:
            return set()

    return symptoms


def test_a_sound_new_frame_gives_its_verdict(symptoms):
    assert symptoms(LEAF, fingerprint(draw_leaf("scab", 2))) == {"scab"}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_frame_gives_no_disease_verdict(symptoms, kind):
    assert not symptoms(encoded(DAMAGED[kind]))


@pytest.mark.parametrize("kind", sorted(DAMAGED.keys() - {"black"}))
def test_damage_is_refused(kind):
    with pytest.raises(DeviceError, match="smeared, flat green"):
        refuse_damaged(encoded(DAMAGED[kind]))


def test_a_repeated_frame_gives_no_verdict_even_under_new_metadata(symptoms):
    first, again = (encoded(SCENE, quality=90, comment=time) for time in ("10:00", "10:15"))
    assert first != again
    assert symptoms(again) and not symptoms(again, fingerprint(first))


def test_real_photos_are_not_taken_for_damaged():
    photos = sorted(path for path in needs.real_data("leaves").rglob("*") if path.suffix.lower() == ".jpg")
    assert len(photos) > 1000
    for photo in photos[::25]:
        refuse_damaged(photo.read_bytes())


def with_thumbnail(jpeg):
    thumbnail = encoded(SCENE[:16, :16])
    return jpeg[:2] + b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2, "big") + thumbnail + jpeg[2:]


SMALL = SCENE[::8, ::8]
WHOLE = [encoded(SMALL, kind) for kind in ("JPEG", "PNG", "WEBP", "BMP")]
WHOLE += [encoded(SMALL, progressive=True), with_thumbnail(WHOLE[0])]


@pytest.mark.parametrize("photo", WHOLE, ids=range(len(WHOLE)))
def test_every_beginning_of_a_photo_is_known_to_be_cut_off(photo):
    assert all(is_cut_off(photo[:length]) for length in [0, *range(8, len(photo))])
    assert is_cut_off(photo[:100] + bytes(len(photo) - 100)) or photo[:2] in (b"RI", b"BM")
    assert not is_cut_off(photo) and not is_cut_off(photo + b"a maker's trailer")


@given(st.lists(st.sampled_from([b"\xff", b"\0", b"\xda", b"\xe1", b"\2"])).map(b"".join))
def test_a_header_of_noise_is_cut_off(noise):
    assert is_cut_off(b"\xff\xd8" + noise)
