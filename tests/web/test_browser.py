"""The page in headless Chromium. LEAFWATCH_SCREENSHOTS names a folder for pictures of it."""

import math
import os
from datetime import timedelta
from pathlib import Path

import pytest

from leafwatch.config.root import load_config
from leafwatch.node.logbook import Pass, log_spray
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.weather import synthetic_weather
from leafwatch.web.server import serving
from tests import needs
from tests.site import NOON, Site, folder_camera, records, sensors
from tests.table_models import severity_model, survey_model
from tests.web.visitor import TABS, WEB

playwright = needs.library("playwright.sync_api")

PASSWORD = "wet leaves at dawn"
SCREENS = {"phone": {"width": 360, "height": 780}, "desktop": {"width": 1280, "height": 800}}

# Each returns what is at fault.
HARD_TO_READ = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => channels(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = element => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  const contrast = (one, other) => Math.max(light(one) / light(other), light(other) / light(one));
  return [...document.querySelectorAll("body *:not(option, title)")]
    .filter(element => [...element.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
    .filter(element => contrast(getComputedStyle(element).color, behind(element)) < 4.5)
    .map(element => element.textContent);
}"""
HARD_TO_TAP = """() => [...document.querySelectorAll("button, .button, nav a, .choices label, select")]
  .filter(element => element.checkVisibility())
  .filter(element => Math.min(element.offsetHeight, element.offsetWidth) < 40)
  .map(element => element.textContent)"""
UNLABELLED = """() => [...document.querySelectorAll("input:not([type=hidden]), select")]
  .filter(field => !field.labels.length).map(field => field.name)"""
BROKEN_IMAGES = """async () => {
  const images = [...document.images];
  await Promise.allSettled(images.map(image => (image.loading = "eager", image.decode())));
  return images.filter(image => !image.naturalWidth).map(image => image.src);
}"""


def spring(time):
    weather = synthetic_weather(time, wet_every_days=3)
    drift_c = round(2.5 * math.sin(time.timestamp() / 130_000), 1)
    return weather | {name: weather[name] + drift_c for name in ("air_temp_c", "leaf_temp_c")}


@pytest.fixture(scope="module")
def orchard(tmp_path_factory):
    """Dawn after a wet night, a week into the season."""
    site = Site(tmp_path_factory.mktemp("orchard"), NOON + timedelta(days=2))
    site.weather = spring
    blast = severity_model(site.folder / "blast.onnx", season=range(10, 41))
    with site.bus:
        site.configure(
            f'{WEB}password = "{PASSWORD}"\nmax_upload_mb = 0.5',
            sensors(site.bus.port, every_s=1800),
            folder_camera(every_s=3 * 3600),
            '[[crops]]\nname = "apple"\n[[crops]]\nname = "grape"',
            f'[[forecasts]]\nname = "blast"\nmodel = "{blast}"',
        )
        (models := load_config(site.config_path).models_dir).mkdir(parents=True)
        survey_model(models / "grove.onnx")
        with site.running() as node, serving(node) as url:
            sulphur = Pass(site.clock.now() + timedelta(days=1), ["Sulphur"], ["apple-scab"], protects_days=3)
            log_spray(node.config, node.store, sulphur)
            site.wait(days=7, hours=14)
            site.drop_photo("night.jpg", photo=b"", seed=0)
            for seed, label in enumerate(["healthy", "healthy", "healthy", "scab", "healthy"], start=1):
                site.drop_photo(f"leaf-{seed}.jpg", label, seed)
            site.wait(hours=4, minutes=10)
            yield node, url


@pytest.fixture(scope="module")
def chromium():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=needs.program("chromium"), args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def signed_in(chromium, orchard):
    """Opens the page. A script error, a blocked style or a foreign request fails the test."""
    url, complaints, windows = orchard[1], [], []

    def sign_in(screen="phone", **options):
        windows.append(chromium.new_context(base_url=url, viewport=SCREENS[screen], **options))
        page = windows[-1].new_page()
        page.set_default_timeout(60_000)
        page.goto("/")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(url)
        page.on("pageerror", complaints.append)
        page.on(
            "console",
            lambda line: line.type == "error" and "413" not in line.text and complaints.append(line.text),
        )
        page.on("request", lambda request: request.url.startswith(url) or complaints.append(request.url))
        return page

    yield sign_in
    for window in windows:
        window.close()
    assert complaints == []


@pytest.mark.parametrize(("screen", "scheme"), [("phone", "light"), ("phone", "dark"), ("desktop", "light")])
def test_every_page_fits_and_can_be_read(signed_in, orchard, screen, scheme):
    folder = os.environ.get("LEAFWATCH_SCREENSHOTS")
    page = signed_in(screen, color_scheme=scheme)
    (scab,) = records(orchard[0], "photo", label="scab")
    for number, path in enumerate(
        [*TABS, "/models/grove", "/models/blast", "/aim/row-3", f"/photo?id={scab['id']}"]
    ):
        assert page.goto(path).status == 200
        for check in (BROKEN_IMAGES, HARD_TO_READ, HARD_TO_TAP, UNLABELLED):
            assert page.evaluate(check) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["width"], path
        if folder:
            page.screenshot(path=Path(folder, f"{screen}-{scheme}-{number:02}.png"), full_page=True)
    red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
    assert (red < 128) == (scheme == "dark")


def test_the_advice_needs_no_scrolling(signed_in):
    signed = signed_in()
    headline = signed.locator(".headline")
    assert "high" in headline.get_attribute("class")
    assert headline.locator("h1").inner_text().startswith("Spray ")
    box = headline.bounding_box()
    assert box["y"] + box["height"] < signed.locator(".tabs").bounding_box()["y"]


def test_the_forms_work_without_scripts(signed_in, orchard):
    page, node = signed_in(java_script_enabled=False), orchard[0]
    page.get_by_role("button", name="Petal fall").click()
    page.get_by_text("Apple: petal fall").wait_for()
    page.locator(".headline").get_by_role("link", name="Log this spray").click()
    page.get_by_text("Another product").click()
    page.get_by_label("Product").fill("Captan")
    page.get_by_role("group", name="It works against").get_by_label("Apple scab").check()
    page.get_by_text("Dose, days of cover").click()
    page.get_by_label("When").first.fill("2026-05-06T07:30")
    page.get_by_label("Protects for").fill("1.5")
    page.get_by_role("button", name="Log the spray").click()
    page.get_by_text("Logged: Spray of Captan").wait_for()
    (spray,) = records(node, "spray", time="2026-05-06T07:30:00Z")
    assert (spray["product"]["protects_days"], spray["diseases"]) == (1.5, ["apple-scab"])

    page.goto("/try")
    photo = {"name": "IMG_1.JPG", "mimeType": "image/jpeg", "buffer": draw_leaf("rust", 2)}
    page.locator("[type=file]").set_input_files(photo)
    page.get_by_role("button", name="Get a verdict").click()
    page.get_by_role("heading", name="Rust").wait_for()
    page.get_by_text("Another class").click()
    page.get_by_label("Its name").fill("Fire blight")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Saved as fire blight").wait_for()
    assert [path.parent.name for path in node.photos.corrected.glob("drawn/*/*")] == ["fire_blight"]

    page.goto("/models/grove")
    page.get_by_label("Ca").fill("4,5")
    page.get_by_label("Cultivar").select_option("Manaki")
    page.get_by_role("button", name="Score the site").click()
    assert "probability is 45" in page.get_by_role("status").inner_text()


def test_a_large_photo_is_stopped_before_it_is_sent(signed_in):
    page = signed_in()
    page.goto("/try")
    field = page.locator("[type=file]")
    for size, complaint in [(500_001, "A photo may have at most 0.5 MB."), (500_000, "")]:
        field.set_input_files({"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": bytes(size)})
        assert field.evaluate("field => field.validationMessage") == complaint


def test_a_large_photo_gets_a_page_without_scripts_too(signed_in):
    page = signed_in(java_script_enabled=False)
    page.goto("/try")
    photo = {"name": "leaf.jpg", "mimeType": "image/jpeg", "buffer": bytes(8_000_000)}
    page.locator("[type=file]").set_input_files(photo)
    page.get_by_role("button", name="Get a verdict").click()
    page.get_by_role("link", name="Send a smaller one").click()
    page.get_by_role("heading", name="Try a photo").wait_for()


def test_a_tab_left_open_overnight_reloads_when_it_is_seen_again(signed_in):
    page = signed_in()
    page.evaluate("() => { const morning = Date.now() + 8 * 3600e3; Date.now = () => morning; }")
    with page.expect_event("load"):
        page.evaluate("setTimeout(() => document.dispatchEvent(new Event('visibilitychange')))")
    assert page.evaluate("performance.getEntriesByType('navigation')[0].type") == "reload"
