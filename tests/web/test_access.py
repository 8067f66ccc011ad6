import logging
import socket
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest

from leafwatch.base.errors import InputError
from leafwatch.config.root import load_config
from leafwatch.config.web import WebSettings
from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.web.access import Access
from leafwatch.web.server import serving
from tests.broker import free_port
from tests.site import SCAB, folder_camera, mqtt, records
from tests.web.visitor import TABS, WEB, Visitor, visiting

PASSWORD = "höjdpunkt 7:30"
LOCKED = f'{WEB}password = "{PASSWORD}"\n'
SPRAY = {"disease": "apple-scab", "protects_days": "7"}


def cookie_of(visitor):
    return "; ".join(f"{cookie.name}={cookie.value}" for cookie in visitor.cookies.cookiejar)


def declare_upload(visitor, length):
    """Sends the head of a request and none of its body, so only a refusal by the declared length answers."""
    address = urlsplit(visitor.url)
    with closing(HTTPConnection(address.hostname, address.port, timeout=30)) as connection:
        connection.request(
            "POST", "/try", headers={"Content-Length": str(length), "Cookie": cookie_of(visitor)}
        )
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_page_is_off_until_configured_and_then_on_loopback(site):
    assert load_config(site.configure()).web is None
    assert load_config(site.configure("[web]")).web.host == "127.0.0.1"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "greenhouse.example", "localhost.example"])
def test_any_other_address_needs_a_password(site, host):
    with pytest.raises(InputError, match=r"node.toml: web: .*add a `password`"):
        load_config(site.configure(f'[web]\nhost = "{host}"'))
    assert load_config(site.configure(f'{LOCKED}host = "{host}"')).web.host == host


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ('password = "sesame"', "at least 8"),
        ('password = ""', "at least 8"),
        ('host = ""', "address alone"),
        ('host = "http://me:sesame@127.0.0.1"', "address alone"),
    ],
)
def test_a_mistake_is_explained_without_repeating_the_password(site, line, cure):
    with pytest.raises(InputError, match=cure) as refusal:
        load_config(site.configure(f"[web]\n{line}"))
    assert "sesame" not in str(refusal.value)


def test_a_port_in_use_is_a_clear_error_and_ours_is_freed_at_the_end(site):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with (
            pytest.raises(InputError, match=f"port {port}: another program has that port"),
            visiting(site, web=f"[web]\nport = {port}"),
        ):
            pass
    with site.running() as node:
        for _ in range(2):
            with serving(node) as url:
                assert url == f"http://127.0.0.1:{port}/"
                assert Visitor(url).get("/").status == 200


def test_nothing_is_shown_or_changed_before_signing_in(site):
    site.drop_photo("leaf.jpg")
    with visiting(site, SCAB, folder_camera(), web=LOCKED) as (node, visitor):
        (photo,) = records(node, "photo")
        for path in [*TABS, f"/photo?id={photo['id']}", f"/image?id={photo['id']}", "/nothing"]:
            page = visitor.get(path)
            assert (page.status, page.headline) == (401, "Sign in")
            assert "house-1" not in page.html.replace(path, "")
        assert visitor.post("/log", SPRAY | {"token": visitor.token()}).status == 401
        assert visitor.submit("/", password=PASSWORD[:-1]).status == 401
        assert records(node, "spray") == []

        assert "Scab seen on the leaves" in visitor.submit("/", password=PASSWORD).text()
        assert visitor.get("/", Host="greenhouse.example:8080").status == 200
        assert visitor.post("/sign-out", {"token": visitor.token()}).status == 401


def test_a_phone_stays_signed_in_across_a_restart_until_the_password_changes(site):
    with visiting(site, web=LOCKED) as (_, visitor):
        assert "HttpOnly" in visitor.get("/").headers["Set-Cookie"]
        visitor.submit("/", password=PASSWORD)
    for web, status in [(LOCKED, 200), (f'{WEB}password = "another one"', 401)]:
        with visiting(site, web=web) as (_, new):
            assert visitor.get(new.url).status == status


@pytest.mark.parametrize("years", [-56, 30])
def test_a_clock_that_is_years_out_or_jumps_ends_no_sign_in_and_no_form(site, monkeypatch, years):
    right = time.time
    with visiting(site, SCAB, web=LOCKED) as (node, early):
        early.submit("/", password=PASSWORD)
        late, old_token = Visitor(early.url), early.token()
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: right() + years * 365 * 86_400)
            assert early.post("/log", SPRAY | {"token": old_token}).status == 200
            late.submit("/", password=PASSWORD)
            new_token = late.token()
        assert late.post("/log", SPRAY | {"token": new_token, "product": "Other"}).status == 200
        assert len(records(node, "spray")) == 2


def test_signing_out_ends_every_copy_of_the_cookie_and_no_other(site):
    with visiting(site, web=LOCKED) as (node, phone):
        laptop = Visitor(phone.url)
        for visitor in (phone, laptop):
            visitor.submit("/", password=PASSWORD)
        copies = [cookie_of(phone), cookie_of(laptop)]
        phone.post("/sign-out", {"token": phone.token()})
        assert [Visitor(phone.url).get("/", Cookie=copy).status for copy in copies] == [401, 200]
    with visiting(site, web=LOCKED) as (_, new):
        assert [Visitor(new.url).get("/", Cookie=copy).status for copy in copies] == [401, 200]
    assert (node.config.node.data_dir / "sign-ins" / "secret").stat().st_mode & 0o077 == 0


def test_signing_in_works_where_nothing_can_be_written(tmp_path):
    (tmp_path / "sign-ins").write_text("in the folder's way")
    access = Access(WebSettings(password=PASSWORD), tmp_path)
    sign_in = access.sign_in()
    assert access.lets_in(sign_in)
    access.sign_out(sign_in)
    assert not access.lets_in(sign_in)


def test_signing_in_returns_to_the_page_that_was_asked_for(site):
    with visiting(site, SCAB, web=LOCKED) as (_, visitor):
        assert visitor.submit("/charts?span=month", password=PASSWORD).url.endswith("/charts?span=month")

        visitor = Visitor(visitor.url)
        page = visitor.post("/log/take-back", {"id": "any"}, Referer=f"{visitor.url}log")
        assert page.headline == "Sign in" and "nothing was changed" in page.text()
        assert visitor.submit(page.url, password=PASSWORD).headline == "Log"

        for foreign in ("//other.example", "/\\other.example", "http://other.example", "/\t/other.example"):
            page = Visitor(visitor.url).get(f"/sign-in?next={quote(foreign)}")
            assert 'name="next" value="/"' in page.html


def test_guessing_is_slowed_but_never_shuts_out_who_is_signed_in(site, monkeypatch):
    monkeypatch.setattr("leafwatch.web.access.GUESS_EVERY_S", 3600)
    with visiting(site, web=LOCKED) as (_, grower):
        grower.submit("/", password=PASSWORD)
        guesses = [Visitor(grower.url).submit("/", password=typed) for typed in [*"abcdef", PASSWORD]]
        assert [page.status for page in guesses] == [401] * 5 + [429] * 2
        assert int(guesses[-1].headers["Retry-After"]) > 0
        assert grower.get("/").status == 200


def test_guesses_come_back_with_time_and_no_more_than_five_are_saved_up(tmp_path):
    now_s = 0
    access = Access(WebSettings(password=PASSWORD), tmp_path, lambda: now_s)
    now_s = 10_000
    assert [access.take_guess() for _ in range(7)] == [0] * 5 + [15, 15]
    now_s += 15
    assert [access.take_guess() for _ in range(2)] == [0, 15]


def test_a_form_from_elsewhere_changes_nothing(site):
    with visiting(site, SCAB) as (node, visitor):
        own, foreign = visitor.token(), Visitor(visitor.url).token()
        for path in ("/log", "/test-alert", "/try", "/photo", "/models/any", "/sign-out"):
            for token in ({}, {"token": ""}, {"token": "é"}, {"token": foreign}):
                assert visitor.post(path, SPRAY | token).status == 403
        cookieless = Visitor(visitor.url).post("/log", SPRAY | {"token": own})
        assert cookieless.status == 403 and "Set-Cookie" not in cookieless.headers
        assert visitor.post("/log", SPRAY | {"token": own}, Sec_Fetch_Site="same-site").status == 403
        assert records(node, "spray") == records(node, "alert", subject="test") == []
        assert visitor.post("/log", SPRAY | {"token": own}).status == 200
        assert len(records(node, "spray")) == 1


def test_without_a_password_it_answers_only_to_its_own_names(site):
    with visiting(site) as (_, visitor):
        for name in ("localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080", "[::1]"):
            assert visitor.get("/", Host=name).status == 200
        for name in ("rebound.example:8080", "127.0.0.1.example", "localhost.example", "a b", ""):
            page = visitor.get("/", Host=name)
            assert page.status in (400, 403)
            assert "house-1" not in page.html


def test_every_answer_forbids_foreign_content_and_frames(site):
    with visiting(site) as (_, visitor):
        for path, status in [*((tab, 200) for tab in TABS), ("/nothing", 404), ("/test-alert", 405)]:
            page = visitor.get(path)
            policy = page.headers["Content-Security-Policy"]
            assert page.status == status
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
            assert page.headers["Cache-Control"] == "no-store"


def test_a_large_upload_is_refused_before_it_is_sent(site):
    with visiting(site, web=f"{LOCKED}max_upload_mb = 2") as (_, visitor):
        status, text = declare_upload(visitor, 1_000_000)
        assert status == 413 and "Sign in first" in text
        visitor.submit("/", password=PASSWORD)
        status, text = declare_upload(visitor, 2_100_000)
        assert status == 413 and "at most 2 MB" in text


def test_a_browser_that_sends_all_of_a_large_upload_gets_a_page(site):
    with visiting(site, web=f"{WEB}max_upload_mb = 1") as (_, visitor):
        page = visitor.get("/try", bytes(30_000_000), Referer=f"{visitor.url}try")
        assert (page.status, page.headline, page.links("/try")) == (413, "That photo is too large", ["/try"])
        assert visitor.get("/try", Transfer_Encoding="chunked").status == 411


def test_no_password_reaches_a_page_or_the_log(site, caplog):
    caplog.set_level(logging.DEBUG)
    camera = (
        f'[[cameras]]\nname = "gate"\ntype = "http"\nmodel = "{DRAWN_MODEL}"\ndaylight = "always"\n'
        f'url = "http://admin:sesame-camera@127.0.0.1:{free_port()}/snap?key=sesame-key"\n'
    )
    broker = mqtt(free_port(), 'username = "node"\npassword = "sesame-broker"')
    with visiting(site, camera, broker, web=f'{WEB}password = "sesame-page"') as (_, visitor):
        pages = [visitor.submit("/", password=typed) for typed in ("sesame-wrong", "sesame-page")]
        pages += map(visitor.get, TABS)
    assert any("gives no verdicts" in page.html for page in pages)
    assert "sesame" not in "".join(f"{page.html}{page.headers}" for page in pages) + caplog.text
