import pytest

from leafwatch.config import load_config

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
    ],
)
def test_a_mistake_gets_one_message_with_the_file_the_place_and_the_cure(tmp_path, leafwatch, text, message):
    path = tmp_path / "node.toml"
    path.write_text(text)
    result = leafwatch("run", "--once", "--config", path)
    assert result.exit_code == 1
    assert result.stderr.startswith(f"Error: {path}: ") and result.stderr.count("\n") == 1
    assert message in result.stderr and "hunter2" not in result.stderr


def test_a_file_as_notepad_saves_it_reads_like_a_clean_one(tmp_path):
    clean = NODE + 'timezone = "Europe/Madrid"\nsetting = "field"\n' + SENSOR + CAMERA
    typed = (
        clean.replace("[node]", "[Node]")
        .replace("id =", "ID =")
        .replace("type =", "Type =")
        .replace('"field"', '"Field"')
    )
    (tmp_path / "clean.toml").write_text(clean)
    typed = typed.replace("Europe/Madrid", "europe/madrid").replace("\n", "\r\n")
    (tmp_path / "typed.toml").write_bytes(typed.encode("utf-8-sig"))
    config = load_config(tmp_path / "typed.toml")
    assert config.model_dump() == load_config(tmp_path / "clean.toml").model_dump()
    assert (config.node.data_dir, config.cameras[0].path) == (tmp_path / "data", tmp_path / "inbox")


@pytest.mark.parametrize(("typed", "name"), [("खेत-1", "खेत-1"), ("Cafe\u0301", "Café")])
def test_a_name_may_be_in_any_script(site, typed, name):
    site.config_path.write_text(f'[node]\nid = "{typed}"\n', encoding="utf-8")
    assert load_config(site.config_path).node.id == name
