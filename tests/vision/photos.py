"""Drawn photos, in the forms that cameras and phones save them."""

import io

import numpy as np
from PIL import Image

from leafwatch.base.photo_paths import find_photos
from leafwatch.sim.leaves import draw_leaf
from tests import needs


def drawn(label="rust", seed=0):
    return Image.open(io.BytesIO(draw_leaf(label, seed))).convert("RGB")


def saved(image, form="JPEG", **options):
    if isinstance(image, np.ndarray):
        image = Image.fromarray(np.clip(image, 0, 255).astype(np.uint8))
    content = io.BytesIO()
    image.save(content, form, **({"quality": 92} if form == "JPEG" else {}) | options)
    return content.getvalue()


def on_one_sheet(labels, columns):
    """The drawn leaves side by side, in reading order."""
    rows = -(-len(labels) // columns)
    sheet = np.full((360 * rows, 480 * columns, 3), 220, np.uint8)
    for place, label in enumerate(labels):
        pixels = np.asarray(drawn(label, place))
        is_leaf = pixels[..., 2] < 150
        top, left = 360 * (place // columns), 480 * (place % columns)
        sheet[top : top + 360, left : left + 480][is_leaf] = pixels[is_leaf]
    return sheet


def orchard_frame(rusty=(), size=(1920, 1080), rusty_leaf=5):
    """Twelve real photos of apple leaves, four to a row; those at the places `rusty` have rust."""
    folder = needs.real_data("leaves/apple-field/train")
    healthy, rust = (find_photos(folder / label) for label in ("healthy", "rust"))
    frame, cell = Image.new("RGB", size), (size[0] // 4, size[1] // 3)
    for place in range(12):
        photo = Image.open(rust[rusty_leaf] if place in rusty else healthy[place + 12]).resize(cell)
        frame.paste(photo, (place % 4 * cell[0], place // 4 * cell[1]))
    return frame
