"""The default model's frames on the page, with real photos."""

import io
import re

from PIL import Image

from leafwatch.base.photo_paths import find_photos
from tests import needs
from tests.site import folder_camera, records
from tests.vision.photos import orchard_frame, saved
from tests.web.visitor import visiting

CAMERA = folder_camera("symptoms")


def test_a_spot_is_marked_and_its_leaf_is_labelled_and_not_the_frame(site):
    frame = orchard_frame(rusty=[0])
    site.drop_photo("frame.jpg", photo=saved(frame))
    with visiting(site, CAMERA) as (node, visitor):
        page = visitor.get(visitor.get("/photos").links("/photo?")[0])
        assert page.headline == "Symptoms seen"
        left, top = re.search(
            r'high marked chosen.*?x="([\d.]+)%" y="([\d.]+)%"', page.html, re.DOTALL
        ).groups()
        assert float(left) < 25 and float(top) < 34
        visitor.submit(page.url, label="healthy")
        top_left = re.search(
            r'<a href="([^"]+)" class="unknown"[^>]*>\s*<rect x="11.1%" y="14.3%"', page.html
        )
        visitor.submit(top_left[1].replace("&amp;", "&"), label="rust")
        assert "Rust ✓" in visitor.get(page.url).text()
        visitor.submit(page.url, label="diseased")
        unmarked = re.search(r'<a href="([^"]+)" class="unknown"', page.html)[1].replace("&amp;", "&")
        visitor.submit(unmarked, label="healthy")
        files = sorted(node.photos.corrected.glob("symptoms/*/*"))
        assert [file.parent.name for file in files] == ["diseased", "healthy"]
        for file in files:
            assert frame.width / 8 < Image.open(io.BytesIO(file.read_bytes())).width < frame.width / 2


def test_a_camera_that_is_too_far_is_aimed_from_the_page(site):
    site.drop_photo("far.jpg", photo=find_photos(needs.real_data("leaves/canopy-far"))[3].read_bytes())
    with visiting(site, CAMERA) as (node, visitor):
        page = visitor.get(visitor.get("/node").links("/aim/")[0])
        assert "Too far" in page.text() and "times closer" in page.text()
        site.drop_photo("near.jpg", photo=saved(orchard_frame(rusty=[0])), seed=2)
        page = visitor.submit(page.url)
        assert "It can judge this view" in page.text() and "near enough to judge fill" in page.text()
        assert len(records(node, "photo")) == 2
        site.drop_photo("doubtful.jpg", photo=saved(orchard_frame(size=(1280, 960))), seed=3)
        assert "It can judge this view" in visitor.submit(page.url).text()
        assert visitor.get("/aim/other").status == 404
