"""Drawn leaves, for the demo and for tests. They are synthetic: they prove plumbing, never accuracy."""

import io
import math
import random
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw

DRAWN_MODEL = Path(__file__).with_name("drawn.onnx")
DRAWN_LABELS = ("healthy", "rust", "scab")

_SIZE = (480, 360)
_SPOT_COLOURS = {"rust": ((226, 170, 40), (205, 90, 20)), "scab": ((74, 72, 34), (40, 30, 22))}


def draw_leaf(label: str, seed: int) -> bytes:
    """A JPEG of one leaf on paper. `label` is one of DRAWN_LABELS."""
    if label not in DRAWN_LABELS:
        raise ValueError(f"can draw {', '.join(DRAWN_LABELS)}, not {label}")
    rng = random.Random(f"{label} {seed}")
    shade = rng.randint(195, 235)
    photo = Image.new("RGB", _SIZE, tuple(shade + rng.randint(-6, 6) for _ in "rgb"))
    blade, outline = _draw_blade(label, rng)
    angle, shift = rng.uniform(0, 360), (rng.randint(-30, 30), rng.randint(-10, 10))
    blade, outline = (
        layer.rotate(angle, Image.Resampling.BILINEAR, translate=shift) for layer in (blade, outline)
    )
    photo.paste(blade, mask=outline)
    grain = Image.frombytes("L", _SIZE, rng.randbytes(_SIZE[0] * _SIZE[1])).point(lambda level: level // 32)
    jpeg = io.BytesIO()
    ImageChops.add(photo, grain.convert("RGB")).save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _draw_blade(label: str, rng: random.Random) -> tuple[Image.Image, Image.Image]:
    half_length = rng.uniform(120, 155)
    half_width = half_length * rng.uniform(0.28, 0.38)

    def point(along: float, across: float) -> tuple[float, float]:
        """Both run from -1 to 1 over the blade."""
        width = half_width * math.cos(along * math.pi / 2) ** 0.8
        return _SIZE[0] / 2 + along * half_length, _SIZE[1] / 2 + across * width

    outline = Image.new("L", _SIZE)
    edge = [point(side * step / 20, side) for side in (1, -1) for step in range(-20, 20)]
    ImageDraw.Draw(outline).polygon(edge, fill=255)

    green = (rng.randint(45, 75), rng.randint(110, 145), rng.randint(35, 60))
    blade = Image.new("RGB", _SIZE, green)
    pen = ImageDraw.Draw(blade)
    vein = tuple(level + 35 for level in green)
    pen.line([point(-1, 0), point(1, 0)], vein, width=3)
    for step in range(-4, 4):
        pen.line([point(step / 5 + 0.2, -1), point(step / 5, 0), point(step / 5 + 0.2, 1)], vein)
    if label in _SPOT_COLOURS:
        for _ in range(rng.randint(6, 11)):
            x, y = point(rng.uniform(-0.7, 0.7), rng.uniform(-0.7, 0.7))
            radius = rng.uniform(7, 13)
            for colour, size in zip(_SPOT_COLOURS[label], (radius, radius * 0.6), strict=True):
                pen.ellipse((x - size, y - size, x + size, y + size), colour)
    return blade, outline
