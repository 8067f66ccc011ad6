"""Against a local server."""

import gzip
import json
import threading
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from leafwatch.agronomy.correction import Correction
from leafwatch.base.errors import InputError
from leafwatch.config.root import load_config
from leafwatch.node.intake import NodeIntake
from leafwatch.records.hour import HOUR, hour_start
from tests import needs
from tests.site import NOON

PLACE = 'timezone = "UTC"\nlatitude = 52.857123\nlongitude = -6.909456'
MODIFIED = "Mon, 04 May 2026 11:30:00 GMT"


def met_norway(now):
    """Rain falls from 2 to 3 hours after this hour's start."""
    steps = [
        {
            "time": f"{hour_start(now) + n * HOUR:%Y-%m-%dT%H:%M:%SZ}",
            "data": {
                "instant": {"details": {"air_temperature": 10 + n, "relative_humidity": 90}},
                "next_1_hours": {"details": {"precipitation_amount": 1.5 * (n == 2)}},
            },
        }
        for n in range(6)
    ]
    return {"properties": {"meta": {"updated_at": f"{now:%Y-%m-%dT%H:%M:%SZ}"}, "timeseries": steps}}


def open_meteo(now):
    """The same weather, from three hours back."""
    steps = range(-3, 7)
    hourly = {
        "time": [f"{hour_start(now) + n * HOUR:%Y-%m-%dT%H:%M}" for n in steps],
        "temperature_2m": [10 + n for n in steps],
        "relative_humidity_2m": [90 for _ in steps],
        "precipitation": [1.5 * (n == 3) for n in steps],
    }
    return {"utc_offset_seconds": 0, "hourly": hourly}


class Service(ThreadingHTTPServer):
    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), Handler)
        self.site, self.requests = site, []
        self.status, self.answer, self.headers = 200, met_norway, {}

    def configure(self, service="met-norway", more="", node=PLACE):
        url = f"http://127.0.0.1:{self.server_port}"
        section = (
            f'[weather_forecast]\nservice = "{service}"\nurl = "{url}"\ncontact = "a@example.org"\n{more}'
        )
        return self.site.configure(section, node=node)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service = self.server
        now, url = service.site.clock.now(), urlsplit(self.path)
        service.requests.append((now, url.path, dict(parse_qsl(url.query)), self.headers))
        answer = service.answer(now)
        body = gzip.compress(answer if isinstance(answer, bytes) else json.dumps(answer).encode())
        self.send_response_only(service.status)
        headers = {"Date": format_datetime(now, True), "Last-Modified": MODIFIED, "Content-Encoding": "gzip"}
        for name, value in (headers | service.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if service.status != 304 else b"")


@pytest.fixture
def service(site):
    with Service(site) as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        yield service
        service.shutdown()


@pytest.fixture
def runs(monkeypatch):
    """Those that the node was last given."""
    given, take = [], NodeIntake.set_forecasts

    def note(intake, forecasts):
        given[:] = forecasts
        take(intake, forecasts)

    monkeypatch.setattr(NodeIntake, "set_forecasts", note)
    return given


def fault(node):
    found = node.status.current.faults.get("weather-forecast")
    return found and str(found.reason)


@pytest.mark.parametrize(("name", "answer"), [("met-norway", met_norway), ("open-meteo", open_meteo)])
def test_rain_is_in_the_hour_that_it_falls_in(site, service, runs, name, answer):
    service.answer = answer
    service.configure(name)
    with site.running():
        (run,) = runs
    assert [(each.start, each.air_temp_c, each.rain_mm) for each in run.hours] == [
        (NOON + n * HOUR, 10 + n, 1.5 * (n == 2)) for n in range(6)
    ]


@pytest.mark.parametrize(
    ("name", "zone", "now", "first"),
    [
        ("met-norway", "UTC", datetime(2020, 7, 20, 11, tzinfo=timezone.utc), (18.8, 47, 2.3)),
        (
            "open-meteo",
            "Australia/Adelaide",
            datetime(2026, 7, 15, 14, 30, tzinfo=timezone.utc),
            (6.5, 97, 2.6),
        ),
    ],
)
def test_recorded_answers_are_read(site, service, runs, name, zone, now, first):
    recorded = needs.real_data(f"forecast/{name}.json").read_bytes()
    service.answer = lambda _: recorded
    service.configure(name, node=PLACE.replace("UTC", zone))
    with site.running(now):
        hours = runs[0].hours
    assert len(hours) > 48 and [each.start for each in hours] == [now + n * HOUR for n in range(len(hours))]
    assert (hours[0].air_temp_c, hours[0].rh_pct, hours[0].wind_ms) == first


def test_met_norways_terms_are_kept_also_across_a_restart(site, service, runs):
    service.headers = {"Expires": format_datetime(NOON + 2 * HOUR, True)}
    service.configure()
    with site.running():
        site.wait(minutes=90)
    before, service.status = list(runs), 304
    runs.clear()
    with site.running() as node:
        assert runs == before
        site.wait(minutes=40)
        assert runs == before and not fault(node)
    (_, path, query, headers), (again, _, _, next_headers) = service.requests
    assert (path, query) == ("/weatherapi/locationforecast/2.0/compact", {"lat": "52.857", "lon": "-6.909"})
    assert headers["User-Agent"].startswith("Leafwatch/") and headers["User-Agent"].endswith(" a@example.org")
    assert again >= NOON + 2 * HOUR and next_headers["If-Modified-Since"] == MODIFIED


def test_a_run_a_day_is_kept_for_a_month_and_none_of_another_place(site, service, runs):
    service.configure()
    for days in (0, 0.5, 1, 2, 30.5, 30.6):
        with site.running(NOON + timedelta(days=days)):
            pass
    assert [(each.issued - NOON) / timedelta(days=1) for each in runs] == [1, 2, 30.5, 30.6]
    service.configure(node=PLACE.replace("52.", "48."))
    for _ in range(2):
        with site.running():
            assert len(runs) == 1


@pytest.mark.parametrize(
    ("status", "answer", "cause"),
    [
        (429, b"", "too many requests"),
        (500, b"", "answered 500"),
        (200, b"<html>sign in to this network", "no forecast"),
        (200, b'{"hourly": {"time": 3}, "utc_offset_seconds": 0}', "no forecast"),
        (200, b" " * 3_000_000, "no forecast"),
        (200, open_meteo(NOON - timedelta(days=9)), "no hours that are still to come"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_said_and_keeps_the_last_forecast(site, service, runs, caplog, status, answer, cause):
    caplog.set_level("DEBUG")
    service.answer = open_meteo
    service.configure("open-meteo", 'api_key = "hunter2"')
    with site.running() as node:
        service.status, service.answer = status, lambda _: answer
        site.wait(hours=5)
        assert not fault(node)
        site.wait(hours=3)
        assert cause in fault(node) and len(runs) == 1
        assert len(service.requests) <= (9 if status == 429 else 14)
        service.status, service.answer = 200, open_meteo
        site.wait(hours=1)
        assert not fault(node)
    assert service.requests[0][2]["apikey"] == "hunter2" and "hunter2" not in caplog.text


def test_a_retired_version_is_used_and_said_until_an_answer_shows_otherwise(site, service, runs):
    service.status = 203
    service.configure()
    with site.running() as node:
        for service.status in (304, 200):
            assert (
                runs and node.status.current.faults["weather-forecast"].reason.code == "forecast-deprecated"
            )
            site.wait(minutes=70)
        assert not fault(node)


@pytest.mark.parametrize("rain", [None, [None] * 10])
def test_a_forecast_without_rain_is_a_fault_and_never_dry(site, service, runs, rain):
    def answer(now):
        hourly = open_meteo(now)["hourly"] | {
            "precipitation": rain,
            "relative_humidity_2m": [60] * 6 + [97] * 4,
        }
        return {"utc_offset_seconds": 0, "hourly": hourly}

    service.answer = answer
    service.configure("open-meteo")
    with site.running() as node:
        assert node.status.current.faults["weather-forecast"].reason.code == "forecast-lacks-rain"
    judged = [Correction([], runs).apply(hour, hour.start).wet for hour in runs[0].hours]
    assert judged == [None] * 3 + [True] * 3


def test_nothing_is_fetched_without_the_section_a_place_and_a_contact(site):
    site.configure(node=PLACE)
    with site.running() as node:
        assert "weather-forecast" not in [job.name for job in node.jobs]
    with pytest.raises(InputError, match="give its `latitude` and `longitude`"):
        load_config(site.configure('[weather_forecast]\nservice = "open-meteo"'))
    with pytest.raises(InputError, match="add contact"):
        load_config(site.configure("[weather_forecast]", node=PLACE))


def test_a_clock_that_nothing_sets_is_trusted_once_the_service_agrees_with_it(site, service):
    service.answer = met_norway
    service.configure("met-norway")
    with site.running(is_set=False) as node:
        assert node.timeline.is_trusted
        node.timeline.compare(NOON + HOUR)
        assert not node.timeline.is_trusted
