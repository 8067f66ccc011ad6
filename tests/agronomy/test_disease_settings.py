import pytest

from leafwatch.agronomy.catalog import find_model, known_diseases
from leafwatch.agronomy.crops import known_crops
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.base.errors import InputError
from leafwatch.base.settings import Settings, read_settings

OWN = """model = "magarey"
name = "basil"
[diseases.parameters]
temp_min_c = 5
temp_max_c = 30
wet_min_h = 4
"""


class File(Settings):
    diseases: list[DiseaseSettings]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "node.toml").write_text(f"[[diseases]]\n{text}")
        return read_settings(tmp_path / "node.toml", File).diseases[0]

    return read


def test_the_catalog_is_whole():
    aliases = [alias for name, disease in known_diseases().items() for alias in (name, *disease.aliases)]
    assert len(set(aliases)) == len(aliases)
    assert all(DiseaseSettings(model=name).needs for name in known_diseases())
    assert all(crop.not_covered for crop in known_crops().values())
    assert {crop for each in known_diseases().values() for crop in each.crops + each.borrowed_for} == set(
        known_crops()
    )


@pytest.mark.parametrize("typed", ["apple-scab", "Apple Scab", "apple_scab ", "mills"])
def test_names_are_read_as_people_type_them(typed):
    disease = DiseaseSettings(model=typed)
    assert (disease.model, disease.name, disease.incubation_days) == ("apple-scab", "apple-scab", (9, 28))


@pytest.mark.parametrize(
    "typed", ['"03-15"', '"3-15"', '"15 March"', '"mar 15"', "2027-03-15", '"2027-03-15"']
)
def test_season_dates_are_read_as_people_type_them(read, typed):
    assert read(f'model = "apple-scab"\nseason_start = {typed}').season_start == "03-15"


def test_own_and_changed_parameters(read):
    assert read(f"{OWN}temp_opt_c = 20").rules.hours_needed(20) == 4
    assert read('model = "apple-scab"\nparameters = { dry_gap_h = 24 }').rules.dry_gap_h == 24


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "aple-scab"', 'did you mean "apple-scab"'),
        ('name = "x"', "model: this key is missing"),
        ('model = "magarey"', "give it a name"),
        ('model = "magarey"\nname = "x"\ntemp_min_c = 4', r"under a line \[diseases.parameters\]"),
        (OWN, "temp_opt_c"),
        (f"{OWN}temp_opt_c = 30", "must rise"),
        (f"{OWN}temp_opt = 20", 'did you mean "temp_opt_c"'),
        ('model = "apple-scab"\nseason_start = "03/04"', "15 March"),
        ('model = "apple-scab"\nseason_start = "30 February"', "no clear day"),
        ('model = "apple-scab"\nseason_end = "03-04"', "needs a season_start"),
        ('model = "apple-scab"\nname = "a/b"', "topics"),
        ('model = "apple-scab"\nparameters = { table = [[9, 5], [3, 9]] }', "cold to warm"),
        ('model = "apple-scab"\nincubation_days = [20, 5]', "fewest"),
    ],
)
def test_mistakes_name_the_cure(read, text, message):
    with pytest.raises(InputError, match=f"node.toml: diseases #1.*{message}"):
        read(text)


def test_a_crop_selects_its_diseases_and_says_what_they_lack():
    crop = CropSettings(name="Tomatoes", season_start="10-01", season_end="05-31", skip=["tomcast"])
    diseases, notes = select_diseases([], [crop], "greenhouse")
    assert [(each.name, each.season_start) for each in diseases] == [
        ("grey-mould", "10-01"),
        ("late-blight", "10-01"),
        ("tomato-powdery-mildew", "10-01"),
        ("tomato-leaf-mould", "10-01"),
    ]
    assert "Tomato: the model of grey mould is borrowed from another crop." in map(str, notes)
    assert any("no model covers bacterial spot" in str(note) for note in notes)
    assert any(
        "no model covers tomato leaf mould" in str(note) for note in select_diseases([], [crop], "field")[1]
    )


def test_a_named_disease_takes_the_place_of_the_crops():
    own = DiseaseSettings(model="apple-scab", parameters={"dry_gap_h": 24})
    assert select_diseases([own], [CropSettings(name="apple", skip=["fire blight"])], "field")[0] == [own]
    with pytest.raises(InputError, match="taken"):
        select_diseases([own, own], [], "field")


def test_a_disease_of_crops_with_different_seasons_is_watched_all_year():
    crops = [
        CropSettings(name=name, season_start=start, season_end="09-01")
        for name, start in [("pepper", "03-01"), ("lettuce", "05-01"), ("grape", "05-01")]
    ]
    seasons = {each.name: each.season_start for each in select_diseases([], crops, "field")[0]}
    assert (seasons["grey-mould"], seasons["anthracnose"]) == (None, "03-01")


def test_grey_mould_on_grape_alone_has_its_own_model_and_windows():
    def grey_mould(*crops, named=()):
        watched, _ = select_diseases(named, [CropSettings(name=crop) for crop in crops], "field")
        return next(each for each in watched if each.name == "grey-mould")

    assert (grey_mould("grape").rules.method, grey_mould("grape").stages) == ("broome", ("bloom", "ripening"))
    assert grey_mould("grape", "tomato").rules.method == "yunis"
    changed = grey_mould("grape", named=[DiseaseSettings(model="botrytis", parameters={"dry_gap_h": 6})])
    assert (changed.rules.method, changed.rules.dry_gap_h, changed.stages) == (
        "broome",
        6,
        ("bloom", "ripening"),
    )


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("pepper-powdery-mildew", "; none covers it, so keep scouting for it"),
        ("Tomato bacterial spot", "; none covers it, so keep scouting for it"),
        ("leaf-blight", ""),
        ("apple-black-rot", "; none covers it, so keep scouting for it"),
        ("peach-scab", ""),
        ("grey-mold", '; did you mean "grey-mould"?'),
        ("applescab", '; did you mean "apple-scab"?'),
    ],
)
def test_another_disease_is_never_suggested(typed, hint):
    with pytest.raises(InputError) as error:
        find_model(typed)
    assert str(error.value).endswith(f"lists them){hint}")
