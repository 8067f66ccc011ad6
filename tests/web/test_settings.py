import io
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from zipfile import ZIP_DEFLATED, ZipFile

from hypothesis import given
from hypothesis import strategies as st
from pydantic import AfterValidator
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from leafwatch.base import settings as base_settings
from leafwatch.config.root import Config, load_config
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.node.daemon import Daemon
from leafwatch.node.logbook import Pass, log_spray
from leafwatch.node.settings_file import NAME_OR_PATH_KEYS, PATH_KEYS, SettingsFile
from leafwatch.sim.clock import FastClock
from leafwatch.sources.serial import scan
from leafwatch.sources.source import SOURCES
from leafwatch.store.blocks import names_of, open_questions, renamed_products
from leafwatch.web.server import PageServer
from leafwatch.web.settings_forms import SECTIONS
from tests.broker import free_port
from tests.node.test_daemon import daemon as process_of
from tests.site import SCAB, blocks, folder_camera, mqtt, records, sensors
from tests.sources.network import devices
from tests.sources.network.rig import publish
from tests.waiting import wait_until
from tests.web.visitor import Visitor, visiting

PASSWORD = "wet leaves at dawn"
APPLE = '[[crops]]\nname = "apple"\n'
CAPTAN = '# From the shed.\n[[products]]\nname = "Captan"  # 80 WG\nprotects_days = 7\n'


def with_secrets():
    return (
        f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\nusername = "me"\npassword = "SECRET-1"\n'
        f'[[cameras]]\nname = "gate"\ntype = "http"\nurl = "http://127.0.0.1:{free_port()}/SECRET-2"\n'
        'username = "me"\npassword = "SECRET-3"\n'
        f'[[notify]]\nurl = "ntfy://127.0.0.1:{free_port()}/SECRET-4"\n'
    )


@contextmanager
def signed_in(site, *sections, **node_section):
    site.configure(f'[web]\nport = 0\npassword = "{PASSWORD}"\n', *sections, **node_section)
    page = PageServer()
    with Daemon(site.config_path, lambda: page, site.clock) as daemon:
        site.wait()
        (visitor := Visitor(page.url)).submit("/", password=PASSWORD)
        yield daemon, visitor


def restore(visitor, content):
    fields = {"token": visitor.token("/restore"), "backup": FileStorage(io.BytesIO(content), "backup.zip")}
    boundary, body = encode_multipart(fields)
    return visitor.get("/restore", body, Content_Type=f"multipart/form-data; boundary={boundary}")


def members(page):
    with ZipFile(io.BytesIO(page.body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PIECES = [
    "# A note.\n",
    "\n",
    '#[mqtt]\n#host = "x"\n',
    CAPTAN,
    '[[Crops]]\nName = "apple"\nskip = [\n  "a",  # why\n]\n[Crops.resistance]\nx = "resistant"\n',
    '[[blocks]]\nname = """\n[[products]]\n# no comment"""\n',
    "[[sensors]]\ngrid = [\n[1],\n[2],\n]\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_a_change_touches_only_its_own_line(pieces):
    text = "".join([CAPTAN, *pieces, "[web]\n"])
    settings = SettingsFile(Path("node.toml"), text)
    assert settings.text == text and len(settings.tables("products")) == 1 + pieces.count(CAPTAN)
    settings.put("products", 0, {"name": "Merpan", "dose": "2 kg"})
    changed = text.replace('"Captan"', '"Merpan"', 1).replace("days = 7\n", 'days = 7\ndose = "2 kg"\n', 1)
    assert settings.text == changed
    settings.remove("products", 0)
    assert settings.text == text.removeprefix(CAPTAN)


def test_every_key_that_can_name_a_file_is_guarded():
    makers = (base_settings.beside_file, base_settings._model_beside_file)
    models = [*map(SOURCES.load, SOURCES.names), MqttSettings]
    for field in Config.model_fields.values():
        models += [field.annotation, *getattr(field.annotation, "__args__", ())]
    keys = {
        key
        for model in models
        if isinstance(model, type) and issubclass(model, base_settings.Settings)
        for key, field in model.model_fields.items()
        if any(repr(AfterValidator(maker)) in repr((field.annotation, field.metadata)) for maker in makers)
    }
    assert {"path", "ca_file", "wetness_model"} <= keys <= PATH_KEYS | NAME_OR_PATH_KEYS | {"data_dir"}


def test_without_a_password_the_settings_stay_shut(site):
    page = PageServer()
    with Daemon(site.configure("[web]\nport = 0", CAPTAN), lambda: page, site.clock):
        visitor, before = Visitor(page.url), site.config_path.read_text()
        for path in (
            "/settings",
            "/settings/products",
            "/settings/products/0",
            "/settings/password",
            "/restore",
        ):
            assert visitor.get(path).status == 403
        for path in (
            "/settings/products/0",
            "/settings/scan",
            "/settings/test-push/0",
            "/downloads/backup",
            "/restore",
        ):
            assert visitor.post(path, {"token": visitor.token("/node"), "name": "Other"}).status == 403
        assert site.config_path.read_text() == before


def test_no_form_shows_a_secret_or_changes_what_was_not_touched(site):
    by_hand = (
        '[[crops]]\nname = "Apples"\nexpected_harvest = "20 September"\n'
        'resistance = { "Apple Scab" = "Moderate" }\n'
        '[[products]]\nname = "Mix"\ngroup = [7, "11"]\ndiseases = []\nwashed_off_by_mm = 33.3\n'
        '[[sensors]]\nname = "station"\nprofile = "ecowitt"\npasskey = "SECRET-5"\n'
        f'listen = "127.0.0.1:{free_port()}"\n'
    )
    sections = with_secrets(), by_hand, sensors(site.bus.port), folder_camera()
    with signed_in(site, *sections, node='setting = "Field"\nunits = "us"\ntimezone = "utc"') as (
        daemon,
        visitor,
    ):
        before, node = site.config_path.read_text(), daemon.node
        for section in SECTIONS:
            pages = [visitor.get(f"/settings/{section}")]
            for link in {pages[0].url, *pages[0].links(f"/settings/{section}/")}:
                pages.append(visitor.get(link))
            for index in range(len(SettingsFile.read(daemon.path).tables(section))):
                pages.append(visitor.submit(f"/settings/{section}/{index}"))
                assert "Saved" in pages[-1].text(), (section, index)
            assert all(
                page.status == 200 and "SECRET" not in page.html and PASSWORD not in page.html
                for page in pages
            )
        assert site.config_path.read_text() == before and daemon.node is node


def test_a_secret_does_not_follow_a_changed_address(site):
    with signed_in(site, with_secrets()) as (daemon, visitor):
        before, port = site.config_path.read_text(), str(free_port())
        for path, change in [
            ("/settings/mqtt/0", {"host": "localhost"}),
            ("/settings/mqtt/0", {"port": port}),
            ("/settings/mqtt/0", {"tls": "false"}),
            ("/settings/cameras/0", {"url": f"http://127.0.0.1:{port}/"}),
        ]:
            page = visitor.submit(path, **change)
            assert page.status == 400 and "type this again" in page.text() and "SECRET" not in page.html
        assert site.config_path.read_text() == before
        visitor.submit("/settings/mqtt/0", port=port, password="new")
        visitor.submit("/settings/cameras/0", url=f"http://127.0.0.1:{port}/", **{"password.forget": "on"})
        config = daemon.node.config
        assert config.mqtt.password.get_secret_value() == "new" and config.cameras[0].password is None


def test_a_bad_form_changes_nothing(site):
    with signed_in(site, APPLE, CAPTAN, sensors(site.bus.port), folder_camera()) as (daemon, visitor):
        before, node = site.config_path.read_text(), daemon.node
        for path, change, cure in [
            ("products/0", {"protects_days": "91"}, "at most 90"),
            ("products/0", {"protects_days": "nan"}, "not a number"),
            ("products/0", {"max_uses": "2,5"}, "whole number"),
            ("products/0", {"name": " "}, "is needed"),
            ("crops/0", {"area_ha": "1.900"}, "Type 1900, or 1.9000"),
            ("node/0", {"id": "a/b"}, "start with a letter"),
            ("node/0", {"setting": ""}, "is needed"),
            ("sensors/0", {"name": "Air"}, "Two sensors are named"),
            ("sensors/0", {"port": str(site.config_path)}, "no serial port"),
            ("sensors/0", {"port": "/dev/serial/by-id/../../../etc/x"}, "no serial port"),
            ("sensors/0", {"profile": "../mine.toml"}, "Choose one"),
            ("cameras/0", {"model": "/tmp/mine.onnx"}, "Choose one"),
            (
                "notify/0",
                {"url": f"json://127.0.0.1:{free_port()}/?%54emplate=node.toml"},
                "outside the data",
            ),
            ("weather_forecast/0", {"contact": "me@example.org"}, "latitude"),
        ]:
            page = visitor.submit(f"/settings/{path}", **change)
            assert page.status == 400 and cure in page.text(), change
        fields = visitor.fields("/settings/cameras/0") | {"type": "command", "command": "true", "path": "/"}
        assert visitor.post("/settings/cameras/0", fields).status == 200
        assert site.config_path.read_text() == before and daemon.node is node
        assert not records(node, "alert", kind="fault")


def test_settings_that_fail_only_when_started_are_not_saved(site, monkeypatch):
    with signed_in(site, APPLE) as (daemon, visitor):
        before = site.config_path.read_text()
        monkeypatch.setattr("leafwatch.sinks.mqtt.sink.MqttSink.__init__", lambda *_, **__: {}["SECRET"])
        page = visitor.submit("/settings/mqtt/0", host="127.0.0.1", port=str(free_port()))
        assert page.status == 400 and "KeyError" in page.text() and "SECRET" not in page.html
        assert site.config_path.read_text() == before and daemon.node.config.mqtt is None


def test_an_old_form_does_not_overwrite_an_edit_by_hand(site):
    with signed_in(site, APPLE, CAPTAN, node='setting = "field"\nunits = "us"') as (daemon, visitor):
        old_form = visitor.fields("/settings/products/0") | {"protects_days": "9"}
        site.config_path.write_text(edited := site.config_path.read_text().replace("days = 7", "days = 5"))
        site.config_path.chmod(0o640)
        assert "was not saved" in visitor.post("/settings/products/0", old_form).text()
        assert site.config_path.read_text() == edited
        visitor.submit("/settings/products/0", washed_off_by_mm="1,5")
        assert site.config_path.read_text() == edited + "washed_off_by_mm = 38.1\n"
        assert daemon.node.config.products[0].protects_days == 5
        assert site.config_path.stat().st_mode & 0o777 == 0o640


def test_a_mistake_made_by_hand_can_be_mended_on_the_page(site):
    with signed_in(site, APPLE, CAPTAN) as (daemon, visitor):
        site.config_path.write_text(site.config_path.read_text().replace("days = 7", "days = 700"))
        assert "mistake in [products]" in visitor.submit("/settings/crops/0", cultivar="Gala").text()
        visitor.submit("/settings/products/0", protects_days="10")
        assert daemon.node.config.products[0].protects_days == 10


def test_what_is_renamed_keeps_its_records_and_what_is_new_has_none(site):
    with signed_in(site, APPLE, CAPTAN, sensors(site.bus.port)) as (daemon, visitor):
        site.wait(hours=2)
        log_spray(daemon.node.config, store := daemon.node.store, Pass(site.clock.now(), ["Captan"]))
        visitor.submit("/settings/blocks/0", first_block="Home", name="Hill")
        visitor.submit("/settings/blocks/0", name="Yard")
        visitor.submit("/settings/products/0", name="Merpan 80")
        assert (names_of(store, "Yard"), names_of(store, "Hill")) == (["Yard", "Home", ""], ["Hill"])
        assert renamed_products(store) == {"captan": "merpan-80"}
        assert [len(block.sensors) for block in daemon.node.config.all_blocks] == [2, 0]
        assert "Move it or remove it first" in visitor.submit("/settings/blocks/0", remove="").text()
        visitor.submit("/settings/blocks/1", remove="")
        assert [each.name for each in daemon.node.config.blocks] == ["Yard"]
        assert open_questions(store) == [] and not records(daemon.node, "alert", kind="fault")


def test_a_bus_that_is_in_use_can_be_searched_for_another_sensor(site, monkeypatch):
    monkeypatch.setitem(scan.DEFAULTS, "modbus", ((9600, 4800), "1-2", 0.3))
    leaf = "[[sensors]]" + sensors(site.bus.port).split("[[sensors]]")[1]
    with signed_in(site, APPLE, leaf) as (daemon, visitor):
        visitor.submit("/settings/sensors", place=str(site.bus.port))
        assert len(found_links(visitor)) == 1
        before = daemon.node.status.current.readings["leaf"]
        site.wait(minutes=11)
        assert daemon.node.status.current.readings["leaf"] != before


def test_two_new_sensors_that_differ_only_in_their_baud_rate_are_both_offered(site, monkeypatch):
    monkeypatch.setitem(scan.DEFAULTS, "modbus", ((9600, 4800), "1", 0.3))
    site.bus.devices[1].address = 1
    air = f'[[sensors]]\nname = "air"\nprofile = "xy-md02"\nport = "{site.bus.port}"\naddress = 1\n'
    for table in (air, air.removesuffix("address = 1\n")):
        with signed_in(site, APPLE, table) as (daemon, visitor):
            visitor.submit("/settings/sensors", place=str(site.bus.port))
            (link,) = found_links(visitor)
            visitor.submit(link, profile="renke-rs-ym")
            assert [each.name for each in daemon.node.config.sensors] == ["air", "leaf"]
            assert found_links(visitor) == []
        site.clock = FastClock(site.clock.now())


def test_a_place_is_pasted_from_a_map_app(site):
    with signed_in(site, APPLE) as (daemon, visitor):
        for pasted, place in [
            ("46.4012, 6.2345", (46.4012, 6.2345)),
            ("(−33,9, 18,85)", (-33.9, 18.85)),
            ("46,4", (46.4, 18.85)),
        ]:
            visitor.submit("/settings/node/0", latitude=pasted)
            assert (daemon.node.config.node.latitude, daemon.node.config.node.longitude) == place


def test_a_wrong_setting_is_explained_in_the_growers_language(site):
    air = '[[sensors]]\nname = "air"\nprofile = "xy-md02"\nport = "/dev/leafwatch-absent"\n'
    other = {"name": "more", "profile": "xy-md02", "port": "/dev/leafwatch-absent"}
    with signed_in(site, APPLE, air, node='setting = "field"\nlanguage = "fr"') as (_, visitor):
        for path, typed, said in [
            ("sensors/1", other, "ont tous deux l’adresse 1"),
            ("sensors/1", other | {"name": "Air"}, "Deux capteurs s’appellent « Air »"),
            ("sensors/1", other | {"profile": "atmos-14"}, "parlent modbus et sdi-12"),
            ("sensors/1", other | {"address": "300"}, "« 300 » n’est pas une adresse Modbus"),
            ("sensors/1", other | {"wet_threshold": "20"}, "ne mesure pas l’humectation"),
            ("sensors/1", other | {"port": "COM3"}, "Ce n’est pas un port série"),
            ("cameras/0?start=http", {"url": "camera.lan"}, "par http:// ou https://"),
            ("products/0", {"name": "Topas", "group": "Penconazole"}, "n’est pas un code FRAC"),
        ]:
            page = visitor.submit(f"/settings/{path}", **typed)
            assert page.status == 400 and said in page.text()
        assert "XY-MD02, température et humidité de l’air" in visitor.get("/settings/sensors/1").text()


def has_uploaded(listen):
    with suppress(URLError):
        return Visitor(f"http://{listen}/").get("/", devices.ecowitt(time.time(), 14, 92)[0][1].encode())


def found_links(visitor):
    wait_until(lambda: "searching" not in visitor.get("/settings/sensors").text())
    return [link for link in visitor.get("/settings/sensors").links("/settings/sensors/") if "start=" in link]


def test_wireless_sensors_are_found_and_a_passkey_stays_on_the_node(site, broker, monkeypatch):
    monkeypatch.setattr("leafwatch.web.scans.USUAL_LISTEN", listen := f"127.0.0.1:{free_port()}")
    publish(broker, devices.zigbee2mqtt(0, 14, 92), retain=True)
    with signed_in(site, APPLE, blocks("a", "b"), mqtt(broker.port)) as (daemon, visitor):
        visitor.submit("/settings/sensors", place="ecowitt")
        wait_until(lambda: has_uploaded(listen))
        (link,) = found_links(visitor)
        assert devices.PASSKEY not in visitor.get(link).html + visitor.get("/settings/sensors").html
        assert "is needed" in visitor.submit(link).text()
        visitor.submit(link, block="a")
        monkeypatch.setattr("leafwatch.web.scans.LISTEN_S", 1.5)
        visitor.submit("/settings/sensors", place="broker")
        (link,) = found_links(visitor)
        visitor.submit(link, block=["a", "b"])
        gateway, tunnel = daemon.node.config.sensors
        assert gateway.passkey.get_secret_value() == devices.PASSKEY and tunnel.block == ("a", "b")
        assert found_links(visitor) == []


def test_a_camera_is_added_with_one_of_the_leaf_models(site):
    with signed_in(site) as (daemon, visitor):
        assert visitor.get("/").links("/settings") == ["/settings"]
        link, url = "/settings/cameras/0?start=http", f"http://127.0.0.1:{free_port()}/"
        wait_until(lambda: 'value="olive"' in visitor.get(link).html)
        assert 'value="wetness"' not in visitor.get(link).html
        assert "start the address with" in visitor.submit(link, url="my camera").text().lower()
        assert "Take a photo" in visitor.submit(link, url=url, model="olive").text()
        assert [(each.type, each.model) for each in daemon.node.config.cameras] == [("http", "olive")]


def test_a_backup_has_the_records_that_wait_on_a_full_card(site, monkeypatch):
    with signed_in(site, APPLE, sensors(site.bus.port)) as (daemon, visitor):
        site.wait(hours=1)

        def refuse(_):
            raise sqlite3.OperationalError("database or disk is full")

        monkeypatch.setattr(daemon.node.store.file, "write", refuse)
        site.wait(hours=2)
        (copy := site.inbox / "copy").write_bytes(
            members(visitor.submit("/downloads", password=PASSWORD))["leafwatch.db"]
        )
        with closing(sqlite3.connect(copy)) as database:
            (hours,) = database.execute("SELECT count(*) FROM records WHERE kind = 'hour'").fetchone()
        assert daemon.node.store.write_error and hours == len(records(daemon.node, "hour")) >= 2


def test_a_new_password_needs_the_old_one_and_signs_other_phones_out(site):
    with signed_in(site) as (_, visitor):
        (other := Visitor(visitor.url)).submit("/", password=PASSWORD)
        new = {"new": "another phrase", "again": "another phrase"}
        assert visitor.submit("/settings/password", password="a guess", **new).status == 400
        assert "is changed" in visitor.submit("/settings/password", password=PASSWORD, **new).text()
        assert (visitor.get("/settings").status, other.get("/settings").status) == (200, 401)


def test_the_records_are_those_of_an_export(site, leafwatch):
    site.drop_photo("a.jpg", "scab")
    site.drop_photo("b.jpg", "healthy", seed=2)
    with visiting(site, folder_camera(), sensors(site.bus.port), SCAB) as (node, visitor):
        site.wait(hours=2)
        node.store.commit()
        leafwatch("export", "--config", site.config_path, folder := site.folder / "stick")
        exported = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}
        del exported["node.txt"]
        assert members(visitor.get("/downloads/records?photos=all")) == exported
        with_symptoms = members(visitor.get("/downloads/records?photos=symptoms"))
        assert "verdicts.csv" in exported and len(with_symptoms) == len(exported) - 1


def test_a_camera_on_a_timer_waits_for_a_phone(site):
    site.drop_photo("a.jpg")
    web = f'[web]\nport = {(port := free_port())}\npassword = "{PASSWORD}"\nwait_for_phone_s = 12'
    with process_of(site.configure(web, folder_camera()), "--once") as process:
        next(line for line in process.stderr if "The page is at" in line)
        (visitor := Visitor(f"http://127.0.0.1:{port}/")).submit("/", password=PASSWORD)
        assert b"scab" in members(visitor.get("/downloads/records"))["verdicts.csv"]
        site.drop_photo("b.jpg", seed=2)
        assert "No new photo" not in visitor.submit("/aim/row-3").text()
        assert b"b.jpg" in members(visitor.get("/downloads/records"))["verdicts.csv"]
        assert process.wait(60) == 0


def test_a_backup_needs_the_password_and_a_restore_keeps_what_it_replaces(site):
    site.drop_photo("a.jpg")
    with signed_in(site, APPLE, CAPTAN, folder_camera(), sensors(site.bus.port)) as (daemon, visitor):
        site.wait(hours=2)
        assert visitor.submit("/downloads", password="a guess").status == 400
        backup, hours = visitor.submit("/downloads", password=PASSWORD), records(daemon.node, "hour")
        assert backup.headers["Cache-Control"] == "no-store" and any(
            ".jpg" in name for name in members(backup)
        )
        visitor.submit("/settings/products/0", remove="")
        site.wait(hours=2)
        later = len(records(daemon.node, "hour"))
        assert "is restored" in restore(visitor, backup.body).text()
        assert records(daemon.node, "hour")[: len(hours)] == hours
        assert daemon.node.config.products and daemon.node.config.cameras
        with closing(sqlite3.connect(site.folder / "data/before-restore-1/leafwatch.db")) as kept:
            assert kept.execute("SELECT count(*) FROM records WHERE kind = 'hour'").fetchone() == (later,)


def test_a_bad_backup_changes_nothing(site):
    with signed_in(site, APPLE) as (daemon, visitor):
        good = members(visitor.submit("/downloads", password=PASSWORD))

        def with_database(script):
            (path := site.inbox / "db").write_bytes(good["leafwatch.db"])
            with closing(sqlite3.connect(path)) as database:
                database.executescript(script)
            return zipped(good | {"leafwatch.db": path.read_bytes()})

        def state():
            files = sorted((site.folder / "data").rglob("*")), sorted(site.folder.glob("*"))
            return site.config_path.read_text(), daemon.node.config, files

        huge = bytearray(zipped(good | {f"models/{number}": b"" for number in range(2000)}))
        for start in (n for n in range(len(huge)) if huge[n : n + 4] == b"PK\1\2"):
            huge[start + 24 : start + 28] = b"\xf0\xff\xff\xff"
        before = state()
        for content, cause in [
            (b"no zip", "damaged"),
            (zipped(good)[:-200], "damaged"),
            (zipped({"hours.csv": ""}), "not a Leafwatch backup"),
            *(
                (zipped(good | {name: "x"}), "not a Leafwatch backup")
                for name in ("../x", "models/../../x", "sign-ins/a.session")
            ),
            (bytes(huge), "does not fit"),
            (zipped(good | {"leafwatch.db": b"garbled" * 999}), "damaged"),
            (zipped(good | {"leafwatch.db": b""}), "not a Leafwatch backup"),
            (with_database("PRAGMA user_version = 99"), "Upgrade"),
            (
                with_database("CREATE TRIGGER t AFTER INSERT ON records BEGIN DELETE FROM records; END"),
                "not a",
            ),
            (with_database("DROP TABLE state"), "damaged"),
            (with_database("DROP TABLE samples"), "damaged"),
            *(
                (zipped(good | {"leafwatch.toml": text}), "cannot be used")
                for text in ("[node", "[node]", "", b"\xff")
            ),
        ]:
            page = restore(visitor, content)
            assert page.status == 400 and cause in page.text(), cause
            assert state() == before


def test_a_backup_can_set_no_more_than_a_form(site):
    with signed_in(site, APPLE) as (daemon, visitor):
        files = members(visitor.submit("/downloads", password=PASSWORD))
        files["leafwatch.toml"] = (
            '[node]\nid = "old"\ndata_dir = "elsewhere"\nwetness_model = "../m.onnx"\n'
            '[web]\npassword = "not the same"\n'
            f'[[cameras]]\nname = "a"\nType = "Command"\ncommand = ["touch", "{site.folder}/ran"]\n'
            '[[cameras]]\nname = "b"\ntype = "folder"\npath = "data/../inbox"\n'
            '[[cameras]]\nname = "c"\ntype = "rpicam"\noptions = ["-o", "x"]\n'
            f'[[sinks]]\ntype = "plug-in"\n{CAPTAN}'
        )
        assert "were left out" in restore(visitor, zipped(files)).text()
        config = load_config(site.config_path)
        assert (config.node.id, config.node.wetness_model, config.cameras, config.sinks) == (
            "old",
            None,
            [],
            [],
        )
        assert config == daemon.node.config and config.products and config.node.data_dir.name == "data"
        assert config.web.password.get_secret_value() == PASSWORD
        assert '#type = "rpicam"' in site.config_path.read_text()
