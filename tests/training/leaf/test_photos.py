import pytest

from leafwatch.base.errors import InputError
from leafwatch_train.leaf.photos import read_photo_set


def make(root, *folders, count=5):
    for folder in folders:
        (root / folder).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            (root / folder / f"IMG_{number}.JPG").touch()
    return root


def test_folders_as_users_name_them(tmp_path):
    make(
        tmp_path, "Train/Healthy", "Train/yaprak lekesi/row 2", "valid/healthy", "TEST/healthy", ".thumbnails"
    )
    make(tmp_path, ".", count=2)
    photo_set = read_photo_set(tmp_path, None, None)
    assert (photo_set.classes, photo_set.healthy) == (["Healthy", "yaprak lekesi"], "Healthy")
    assert [photo.label for photo in photo_set.photos if photo.is_test] == ["Healthy"] * 5
    assert len(photo_set.photos) == 20
    assert photo_set.warnings == ["2 photos have no class and were left out."]


@pytest.mark.parametrize(
    ("folders", "healthy", "says"),
    [
        ([], None, "no photos"),
        (["healthy"], None, "at least two classes"),
        (["sano", "repilo"], None, "--healthy; choose from repilo, sano"),
        (["sano", "repilo"], "sanno", 'did you mean "sano"'),
        (["train/healthy", "train/scab", "test/rust"], None, '"rust" has 0 usable photos'),
    ],
)
def test_a_wrong_folder_gets_its_cure(tmp_path, folders, healthy, says):
    with pytest.raises(InputError, match=says):
        read_photo_set(make(tmp_path, *folders), healthy, None)


def test_folders_that_only_wrap_the_classes_are_passed(tmp_path):
    make(tmp_path, "corrected/olive/healthy", "corrected/olive/scab", "corrected/olive/.too-few/rust")
    assert read_photo_set(tmp_path, None, None).classes == ["healthy", "scab"]


LABELS = ["healthy"] * 5 + ["scab"] * 5


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file,label", "IMG_{n}.JPG,{label}"),
        ("Orchard 3\n\nClass;Notes;File name", "{label};dry;photos\\img_{n}.jpg"),
        ("foto\tenfermedad", "IMG_{n}\t{label}"),
        ("image_id,healthy,scab", "IMG_{n},{healthy:d},{scab:d}"),
        ("image_id,tree,healthy,scab,notes", "IMG_{n},{n},{healthy:d},{scab:d},dry"),
    ],
)
def test_labels_from_a_table(tmp_path, header, row):
    rows = [row.format(n=n, label=each, healthy=n < 5, scab=n >= 5) for n, each in enumerate(LABELS)]
    (tmp_path / "labels.csv").write_text("\n".join([header, *rows]))
    photo_set = read_photo_set(make(tmp_path, "photos", count=10), None, tmp_path / "labels.csv")
    assert [photo.label for photo in photo_set.photos] == LABELS


def test_one_odd_mark_loses_no_class(tmp_path):
    rows = [f"IMG_{n},{n < 5:d},{(n >= 5) + (n == 9)}" for n in range(10)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,healthy,scab", *rows]))
    photo_set = read_photo_set(make(tmp_path, "photos", count=10), None, tmp_path / "labels.csv")
    assert [photo.label for photo in photo_set.photos] == LABELS


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("a/IMG_77.JPG,scab", "line 2: 0 photos"),
        ("IMG_1.JPG,scab", "line 2: 2 photos .* write its folder too"),
        ("a/IMG_1.JPG,scab\na/IMG_1,healthy", "line 3: .* one class"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, rows, says):
    (tmp_path / "labels.csv").write_text(f"file,label\n{rows}\n")
    with pytest.raises(InputError, match=says):
        read_photo_set(make(tmp_path, "a", "b"), None, tmp_path / "labels.csv")
