import io
import threading
from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.web.model_calls import MOST_WAITING
from tests.site import SCAB, folder_camera, records
from tests.waiting import wait_until
from tests.web.visitor import TABS, visiting

MARKUP = '"><img src=x onerror=alert(1)>{{7*7}}'


def saved(photo, size, kind="JPEG"):
    file = io.BytesIO()
    Image.open(io.BytesIO(photo)).resize(size).save(file, kind, quality=95)
    return file.getvalue()


def test_the_gallery_filters_and_pages_and_trusts_only_clear_verdicts(site):
    site.drop_photo("scab.jpg", seed=0)
    site.drop_photo("dark.jpg", photo=saved(draw_leaf("healthy", 1), (1, 1)), seed=1)
    for seed in range(2, 27):
        site.drop_photo(f"{seed}.jpg", "healthy", seed)
    with visiting(site, folder_camera()) as (_, visitor):
        newest = visitor.get("/photos")
        older = visitor.get(newest.links("/photos?show=all&amp;before")[0])
        assert (len(newest.links("/photo?")), len(older.links("/photo?"))) == (24, 3)
        assert "Scab" in older.text() and "Scab" not in newest.text()
        for show, file in [("symptoms", "scab.jpg"), ("unclear", "dark.jpg")]:
            (link,) = visitor.get(f"/photos?show={show}").links("/photo?")
            page = visitor.get(link)
            assert file in page.text()
        assert page.headline == "Poor photo"
        assert "Look at the leaves yourself" in page.text() and "Healthy" not in page.text(
            "<section.*?</section>"
        )


def test_a_tried_photo_is_judged_whole_and_raises_no_alert(site):
    photo = saved(draw_leaf("scab", 1), (4032, 3024))
    corner_only = folder_camera() + "scan = {regions = [[0, 0, 0.1, 0.1]]}"
    with visiting(site, corner_only) as (node, visitor):
        page = visitor.submit("/try", photo=("IMG_1.JPG", photo))
        assert page.headline == "Scab"
        assert records(node, "alert") == records(node, "photo") == node.store.unsent("mqtt", 10) == []
        large, original = (visitor.get(link).body for link in page.links("/image"))
        (small,) = visitor.get("/photos?show=tried").links("/image")
        sizes = [Image.open(io.BytesIO(each)).size for each in (large, visitor.get(small).body)]
        assert original == photo and sizes == [(960, 720), (400, 300)]


def test_what_is_no_photo_gets_the_reason_and_is_not_kept(site):
    heic = b"\0\0\0\x18ftypheic" + bytes(50)
    with visiting(site, folder_camera()) as (node, visitor):
        for name, content, reason in [
            ("", b"", "Choose a photo"),
            ("empty.jpg", b"", "file is empty"),
            ("page.jpg", b"<script>alert(1)</script>", "not a JPEG"),
            ("IMG.HEIC", heic, "cut off"),
            ("cut.jpg", draw_leaf("scab", 1)[:3000], "cut off"),
        ]:
            page = visitor.submit("/try", photo=(name, content))
            assert page.status == 400 and reason in page.text()
        assert node.photos.all() == records(node, "trial") == []
        for path in ("/photo", "/photo?id=none", "/image?id=../leafwatch.db", "/image?id=%00"):
            assert visitor.get(path).status == 404


def test_a_node_without_cameras_tries_photos_on_an_installed_model(site, leafwatch):
    with visiting(site) as (_, visitor):
        leafwatch("models", "install", DRAWN_MODEL, "--as", "pear", "--config", site.config_path)
        wait_until(lambda: "pear" in visitor.get("/try").html)
        assert visitor.submit("/try", photo=("leaf", draw_leaf("rust", 1)), model="pear").headline == "Rust"


def test_trying_a_photo_says_how_to_take_it_and_what_to_do_next(site):
    with visiting(site, folder_camera("olive")) as (_, visitor):
        form = visitor.get("/try").text()
        assert "white paper" in form and "olive bud mite and peacock spot" in form
        noise = saved(draw_leaf("healthy", 1), (2, 2))
        refused = visitor.submit("/try", photo=("wall.jpg", saved(noise, (400, 300))))
        assert "photo again" in refused.text() and "white paper" in refused.text()
        assert "Olive bud mite" in refused.text() and "aculus" not in refused.text().lower()


def test_users_text_stays_text(site):
    site.drop_photo(f"{MARKUP}.jpg")
    with visiting(site, SCAB, folder_camera()) as (_, visitor):
        site.wait(hours=2)
        (link,) = visitor.get("/photos").links("/photo?")
        tried = visitor.submit("/try", photo=("<img src=x>.html", draw_leaf("rust", 1)))
        pages = [
            visitor.get(link),
            visitor.submit(link, other=MARKUP),
            visitor.submit("/log", product=MARKUP, disease="apple-scab", at="2026-05-04T12:30"),
            visitor.submit("/log", product=MARKUP, at=MARKUP),
            visitor.submit("/log", disease=MARKUP),
        ]
        assert all("onerror=alert(1)&gt;{{7*7}}" in page.html for page in pages)
        site.wait(hours=1)
        pages += [tried, *map(visitor.get, TABS), visitor.get("/photos?show=<img%20src=x>")]
        assert not any("<img src=x" in page.html for page in pages)
        assert visitor.get(tried.links("/image")[0]).headers["Content-Type"] == "image/jpeg"


def test_a_busy_child_holds_up_no_page_and_pages_queue_one_call_for_it(site, monkeypatch):
    monkeypatch.setattr("leafwatch.web.pictures.WAIT_S", 100)
    photo = saved(draw_leaf("scab", 1), (1600, 1200))
    site.drop_photo("leaf.jpg", photo=photo)
    with visiting(site, SCAB, folder_camera()) as (node, visitor), ThreadPoolExecutor(12) as phones:
        (link,), (image,) = map(visitor.get("/photos").links, ("/photo?", "/image"))
        shrink, calls, is_free = node.inference.shrink, [], threading.Event()
        node.inference.shrink = lambda *given: calls.append(given) or (is_free.wait() and shrink(*given))
        try:
            loads = [phones.submit(visitor.get, image) for _ in range(12)]
            wait_until(lambda: calls and sum(load.done() for load in loads) == 12 - MOST_WAITING)
            assert {visitor.get(path).status for path in [*TABS, link]} == {200}
            assert len(calls) == 1
            assert [load.result().body for load in loads if load.done()] == [photo] * (12 - MOST_WAITING)
        finally:
            is_free.set()
        assert sum(len(load.result().body) < len(photo) / 4 for load in loads) == MOST_WAITING
