import pytest

from leafwatch.config.root import load_config

NODE = '[node]\nid = "house-1"\n'
SENSOR = '[[sensors]]\nname = "leaf"\nprofile = "renke-rs-ym"\nport = "/dev/null"\n'
CAMERA = '[[cameras]]\nname = "a"\ntype = "folder"\npath = "inbox"\nmodel = "olive"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NODE + 'timezon = "UTC"', 'node: unknown key "timezon"; did you mean "timezone"?'),
        (NODE + SENSOR + "adress = 1", 'sensors #1: unknown key "adress"; did you mean "address"?'),
        (NODE + "[[sensor]]", 'did you mean "sensors"?'),
        (NODE + SENSOR.replace("[[sensors]]", "[sensors]"), "write [[sensors]]"),
        (NODE + 'timezone = "Europe/Madird"', 'did you mean "Europe/Madrid"?'),
        (NODE + '[[diseases]]\nmodel = "apple-scab"', 'needs setting = "field" or "greenhouse"'),
        (NODE + 'setting = "field"\n[[diseases]]\nmodel = "aple-scab"', "apple-scab"),
        (NODE + CAMERA + CAMERA, 'two cameras are named "a"'),
        (NODE + CAMERA.replace("olive", "oliv"), "oliv: no such model"),
        (NODE + '[mqtt]\nhost = "mqtt://u:hunter2@broker"', "give the name or address alone"),
        (NODE + '[mqtt]\nhost = "b"\npassword = "hunter2"', "a password needs a username"),
        (NODE + '[mqtt]\nhost = "b"\nusername = "u"\npassword = hunter2', "line 6"),
        ('[node]\nid = "a/#"', "node, id: a name goes into topics"),
        ("", "node: this key is missing"),
        (NODE + 'timezone = "UTC+1"', 'give a name such as "Europe/Madrid"'),
        (NODE + '[mqtt]\nhost = "b"\nusername = "u"\npassword = 123456', "password: this takes text"),
        (NODE + SENSOR + 'wet_threshold = "12,5"', "with a decimal point"),
        (NODE + SENSOR + "wet_threshold = 12,5", "line 7 is not valid TOML: write a decimal point"),
        (NODE + SENSOR + "calibration.leaf_temp_c = { offset = -0,4 }", "write a decimal point"),
        (NODE + SENSOR + "address = 02", "without a leading zero"),
        (NODE + SENSOR + "crc = True", "true or false, in small letters"),
        (NODE + "[mqtt]\npassword = “hunter2”", "line 4 is not valid TOML: a word processor has curled"),
        (NODE + 'timezone\u00a0= "UTC"', "a space of a special kind"),
        (NODE + "timezone = Europe/Madrid", "put text in quotes"),
        (NODE + r'data_dir = "C:\Users\me"', "has / between its folders"),
        (NODE + r"data_dir = 'C:\Users\me'", "data_dir: write a path as Linux does"),
        (NODE + r'data_dir = "/srv\today"', "data_dir: write a path as Linux does"),
        (NODE + r'data_dir = "a\u0000b"', "data_dir: write a path as Linux does"),
        (NODE + SENSOR.replace("renke-rs-ym", "~nobody-here/own.toml"), "is no home folder"),
        pytest.param(NODE + "#" * 10**6, "over the limit of 1 MB", id="too large"),
        pytest.param(NODE + "a = " + "[" * 5000, "", id="too deep"),
    ],
)
def test_a_mistake_gets_one_message_with_the_file_the_place_and_the_cure(tmp_path, leafwatch, text, message):
    path = tmp_path / "node.toml"
    path.write_text(text, encoding="utf-8")
    result = leafwatch("run", "--once", "--config", path)
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {path}: ") and result.stderr.count("\n") == 1
    assert message in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_file_as_notepad_saves_it_reads_like_a_clean_one(tmp_path, line_end):
    clean = NODE + 'timezone = "Europe/Madrid"\nsetting = "field"\n' + SENSOR + CAMERA
    typed = (
        clean.replace("[node]", "[Node]")
        .replace("id =", "ID =")
        .replace("type =", "Type =")
        .replace('"field"', '"Field"')
    )
    (tmp_path / "clean.toml").write_text(clean)
    typed = typed.replace("Europe/Madrid", "europe/madrid").replace("\n", line_end)
    (tmp_path / "typed.toml").write_bytes(typed.encode("utf-8-sig"))
    config = load_config(tmp_path / "typed.toml")
    assert config.model_dump() == load_config(tmp_path / "clean.toml").model_dump()
    assert (config.node.data_dir, config.cameras[0].path) == (tmp_path / "data", tmp_path / "inbox")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('model = "apple-scab"', 'Model = "Apple Scab"'),
        ('name = "scab"', 'NAME = "scab"'),
        ('parity = "even"', 'parity = "Even"'),
        ("stop_bits = 2", 'Stop-Bits = "2"'),
        ('ignore = ["leaf_temp_c"]', 'ignore = ["Leaf_Temp_C"]'),
        ('version = "5"', "version = 5"),
        ('model = "olive"', 'model = "Olive"'),
    ],
)
def test_letter_case_and_quotes_do_not_matter_in_a_choice(tmp_path, clean, typed):
    text = NODE + 'setting = "field"\n[mqtt]\nhost = "b"\nversion = "5"\n' + CAMERA
    text += SENSOR + 'parity = "even"\nstop_bits = 2\nignore = ["leaf_temp_c"]\n'
    text += '[[diseases]]\nmodel = "apple-scab"\nname = "scab"\n'
    assert clean in text
    (tmp_path / "clean.toml").write_text(text)
    (tmp_path / "typed.toml").write_text(text.replace(clean, typed))
    assert load_config(tmp_path / "typed.toml") == load_config(tmp_path / "clean.toml")


def test_a_parameter_in_capitals_replaces_the_published_one(site):
    path = site.configure('[[diseases]]\nmodel = "apple-scab"\nparameters = { Dry_Gap_H = 5 }')
    assert load_config(path).diseases[0].rules.dry_gap_h == 5


@pytest.mark.parametrize("command", [("run", "--once"), ("spray",)])
def test_a_data_dir_that_is_a_file_is_named_and_left_alone(site, leafwatch, command):
    (site.folder / "data").write_text("mine")
    result = leafwatch(*command, "--config", site.configure())
    assert (
        result.exit_code == 1 and "cannot be made a folder (File exists); change `data_dir`" in result.stderr
    )
    assert (site.folder / "data").read_text() == "mine"


@pytest.mark.parametrize(("typed", "name"), [("खेत-1", "खेत-1"), ("Cafe\u0301", "Café")])
def test_a_name_may_be_in_any_script(site, typed, name):
    site.config_path.write_text(f'[node]\nid = "{typed}"\n', encoding="utf-8")
    assert load_config(site.config_path).node.id == name


def test_a_command_says_why_it_cannot_read_the_services_settings(leafwatch, tmp_path, monkeypatch):
    monkeypatch.setattr("leafwatch.config.root.SERVICE_CONFIG", path := tmp_path / "leafwatch.toml")
    assert "not set up yet" in leafwatch("status", "--config", path).stderr
    monkeypatch.setattr("os.access", lambda *_: False)
    assert "put `sudo -u leafwatch` before" in leafwatch("status", "--config", path).stderr
