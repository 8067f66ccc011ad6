"""From a node without settings to a plan, in German, in a browser at phone width."""

import logging
import os
import re
import threading
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import pytest

from leafwatch.config.root import load_config
from leafwatch.node.daemon import Daemon
from leafwatch.sources.serial import scan
from leafwatch.sources.serial.adapters import Adapter
from leafwatch.store.blocks import open_questions
from leafwatch.web.server import PageServer
from leafwatch.web.set_up import set_up
from tests import needs
from tests.broker import free_port
from tests.node.test_daemon import daemon
from tests.ntfy import Ntfy
from tests.site import records
from tests.waiting import wait_until
from tests.web.test_browser import HARD_TO_READ, HARD_TO_TAP, PASSWORD, SCREENS, UNLABELLED
from tests.web.visitor import Visitor

playwright = needs.library("playwright.sync_api")
CODE = r"open (http://\S+) and give the code (\d{4} \d{4})"


@contextmanager
def empty_node(path, clock, caplog):
    """As `leafwatch run`, but on a fast clock. Yields the address, the code, and a list for the daemon."""
    stop, page, started = threading.Event(), PageServer(), []

    def run():
        set_up(path, page, f"127.0.0.1:{free_port()}", stop)
        if not stop.is_set():
            with Daemon(path, lambda: page, clock) as running:
                started.append(running)
                running.run(stop, threading.Event())

    caplog.clear()
    caplog.set_level(logging.WARNING)
    (thread := threading.Thread(target=run)).start()
    try:
        yield *wait_until(lambda: re.search(CODE, caplog.text)).groups(), started
    finally:
        stop.set()
        thread.join()


class Phone:
    """Each page must fit and be readable. LEAFWATCH_SCREENSHOTS names a folder for pictures."""

    def __init__(self, page):
        self.page = page
        self._numbers = count(1)

    def fill(self, values):
        for label, value in values.items():
            field = self.page.get_by_label(re.compile(rf"^\s*{label}")).first
            is_choice = field.evaluate("field => field.tagName") == "SELECT"
            field.select_option(label=value) if is_choice else field.fill(value)

    def tap(self, text, within="main"):
        for check in (HARD_TO_READ, HARD_TO_TAP, UNLABELLED):
            assert self.page.evaluate(check) == [], self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth") <= SCREENS["phone"]["width"]
        if folder := os.environ.get("LEAFWATCH_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"set-up-{next(self._numbers):02}.png"), full_page=True)
        self.page.locator(within).locator("a, button, summary").filter(has_text=text).first.click()
        self.page.wait_for_load_state()

    def sees(self, text):
        playwright.expect(self.page.locator("main")).to_contain_text(text, timeout=60_000)

    def claim(self, code):
        self.fill({"Einmalcode": code, "Neues Passwort": PASSWORD, "Wiederholen": PASSWORD})
        self.tap("Beginnen")


@pytest.fixture
def phone():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=needs.program("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport=SCREENS["phone"], timezone_id="Europe/Zurich", locale="de-CH")
        page.set_default_timeout(60_000)
        yield Phone(page)
        browser.close()


@pytest.fixture
def usb_adapter(site, monkeypatch):
    """The simulated bus passes for an adapter, and has only its first addresses searched."""
    adapter = Adapter(product="1a86:7523", serial_number="", socket="1", is_unique=False)
    monkeypatch.setattr(
        "leafwatch.web.scans.usb_adapters", lambda: {os.path.realpath(site.bus.port): adapter}
    )
    monkeypatch.setitem(scan.DEFAULTS, "modbus", ((9600, 4800), "1-2", 0.3))


def place_and_crop(phone):
    phone.sees("Schritt 1 von 7")
    phone.fill({"Breitengrad": "146,4", "Längengrad": "6,23 east"})
    phone.tap("Speichern")
    phone.sees("ist keine Zahl")
    phone.fill({"Die Kultur wächst": "Im Freiland", "Längengrad": "6,23"})
    phone.tap("Speichern")
    phone.sees("höchstens 90")
    phone.fill({"Breitengrad": "46,400"})
    phone.tap("Speichern")
    phone.tap("Apfel")
    phone.fill({"Aktuelles Stadium": "Abblühen", "Sorte": "Gala"})
    phone.tap("Mehr")
    phone.fill({"Befall im Vorjahr: Apfelschorf": "Viel"})
    phone.tap("Speichern")
    phone.tap("Weiter")
    phone.tap("Mittel hinzufügen")
    phone.fill({"Name": "Captan", "Schutzdauer in Tagen": "7,5"})
    phone.page.get_by_label("Apfelschorf").check()
    phone.tap("Speichern")
    phone.tap("Weiter")


def sensors_and_push(phone, ntfy):
    phone.tap("Am USB-Adapter")
    phone.sees("Lufttemperatur")
    for make in ("xy-md02", "renke-rs-ym"):
        phone.tap("Verwenden")
        phone.fill({"Fabrikat": phone.page.locator(f"option[value={make}]").inner_text()})
        phone.tap("Speichern")
    phone.sees("relative Luftfeuchte")
    assert "Gefunden" not in phone.page.inner_text("main")
    for button in ("Weiter", "Überspringen", "Überspringen", "Handy hinzufügen"):
        phone.tap(button)
    phone.fill({"Push-Adresse": f"ntfy://127.0.0.1:{free_port()}/phone"})
    phone.tap("Test senden und speichern")
    phone.sees("Nichts wurde gespeichert")
    phone.fill({"Push-Adresse": ntfy.url()})
    phone.tap("Test senden und speichern")
    phone.sees("Ein Test-Push wurde gesendet")
    assert ["Testnachricht" in each["message"] for each in ntfy.messages()] == [True]
    phone.tap("Zur ersten Empfehlung")


def another_product_and_block(phone):
    phone.tap("Station", within="header")
    phone.tap("Einstellungen")
    phone.tap("Mittel")
    phone.tap("Mittel hinzufügen")
    phone.fill({"Name": "captan", "Kurative Wirkung": "96"})
    phone.tap("Speichern")
    phone.sees("Zwei Mittel heißen")
    phone.fill({"Name": "Score"})
    for button in ("Speichern", "Alle Einstellungen", "Parzellen", "Parzelle hinzufügen"):
        phone.tap(button)
    phone.fill({"Name": "Hill"})
    phone.tap("Speichern")
    phone.sees("Benennen Sie die bisher überwachte Fläche")
    phone.fill({"Die bisher überwachte Fläche": "Home"})
    for button in ("Speichern", "Noch keine Kultur", "Birne"):
        phone.tap(button)
    phone.page.get_by_label("Hill").check()
    for button in ("Speichern", "Alle Einstellungen", "Sensoren"):
        phone.tap(button)
    phone.tap("Ändern", within="li:has-text('air')")
    phone.page.get_by_label("Hill").check()
    phone.tap("Speichern")
    phone.tap("Jetzt", within="header")


def test_a_phone_sets_a_node_up_changes_it_and_moves_it_to_a_new_card(site, phone, usb_adapter, caplog):
    backup = site.folder / "backup.zip"
    with Ntfy(site.folder) as ntfy:
        with empty_node(site.config_path, site.clock, caplog) as (url, code, started):
            phone.page.goto(url)
            phone.claim("1" + code)
            phone.sees("Das ist nicht der Code")
            assert not site.config_path.exists()
            phone.claim(code)
            place_and_crop(phone)
            sensors_and_push(phone, ntfy)
            phone.sees("Captan")
            site.wait(hours=3)
            another_product_and_block(phone)
            phone.sees("Hill")
            node = started[0].node
            assert [[each.name for each in block.site.crops] for block in node.config.all_blocks] == [
                ["apple"],
                ["pear"],
            ]
            assert (node.config.node.timezone, node.config.node.latitude) == ("Europe/Zurich", 46.4)
            assert [(each.name, each.protects_days) for each in node.config.products] == [
                ("Captan", 7.5),
                ("Score", 7),
            ]
            assert node.config.crops[0].last_year == {"apple-scab": "much"}
            assert node.status.current.block("Home").assessment.growth["apple"].stage == "fruit-set"
            assert open_questions(node.store) == [] and not records(node, "alert", kind="fault")
            hours = records(node, "hour")
            phone.tap("Station", within="header")
            phone.tap("Daten und Sicherung")
            phone.fill({"Passwort dieser Seite": PASSWORD})
            with phone.page.expect_download() as download:
                phone.tap("Sicherung herunterladen")
            download.value.save_as(backup)
        assert PASSWORD.encode() not in ZipFile(backup).read("leafwatch.toml")

        (card := site.folder / "new-card").mkdir()
        with empty_node(card / "node.toml", site.clock, caplog) as (url, code, started):
            phone.page.goto(url)
            phone.claim(code)
            phone.sees("Schritt 1 von 7")
            phone.tap("Ich habe eine Sicherung")
            phone.page.get_by_label("ZIP-Datei").set_input_files(backup)
            phone.tap("Einspielen")
            phone.sees("Die Sicherung ist eingespielt")
            assert len(hours) >= 2 and records(started[0].node, "hour") == hours
            assert load_config(card / "node.toml").notify == node.config.notify
            phone.tap("Sensoren")
            phone.sees("relative Luftfeuchte")


def test_the_command_prints_a_code_that_works_once(tmp_path):
    port, path = free_port(), tmp_path / "node.toml"
    with daemon(path, "--set-up-at", f"127.0.0.1:{port}") as process:
        url, code = next(filter(None, (re.search(CODE, line) for line in process.stderr))).groups()
        owner, other = Visitor(url), Visitor(url)
        assert "at least 8" in owner.submit("/", code=code, new="short", again="short").text()
        assert "differ" in owner.submit("/", code=code, new=PASSWORD, again="another one").text()
        owner.submit("/", code=code, new=PASSWORD, again=PASSWORD)
        other.post("/", {"code": code, "new": "someone else's", "again": "someone else's"})
        wait_until(lambda: "Step 1 of 7" in owner.get("/settings/node").text())
        assert other.get("/settings").status == 401
    assert load_config(path).web.password.get_secret_value() == PASSWORD
    assert path.stat().st_mode & 0o077 == 0


def test_the_code_cannot_be_guessed_quickly(site, caplog):
    with empty_node(site.config_path, site.clock, caplog) as (url, code, _):
        guesses = [f"{number:08}" for number in range(5)]
        pages = [
            Visitor(url).submit("/", code=each, new=PASSWORD, again=PASSWORD) for each in [*guesses, code]
        ]
        assert "too many wrong tries" in pages[-1].text() and not site.config_path.exists()
