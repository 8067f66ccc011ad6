"""A photo as it might have been taken on another day, with another camera."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Framing
from leafwatch.vision.views import View
from leafwatch_train.leaf.paint import Floats, clouds, shade
from leafwatch_train.leaf.samples import Sample

_LEVELS = np.arange(256) / 255
_LUMA = np.tile([0.299, 0.587, 0.114], (3, 1))


def random_view(sample: Sample, framing: Framing, rng: Generator) -> tuple[Pixels, Floats | None]:
    """From a slightly different place; and the leaf's opacity in that picture, if known."""
    view = sample.view
    if framing.kind == "turned":
        zoom, stretch = rng.uniform(0.93, 1.08), rng.uniform(0.88, 1.14)
        degrees = rng.normal(0, 1.5)
    else:
        zoom, stretch = rng.uniform(0.78, 1.12), rng.uniform(0.88, 1.14)
        degrees = rng.uniform(-45, 45) if rng.random() < 0.5 else 0
    shift = rng.normal(0, 0.015 if framing.kind == "turned" else 0.035, 2) * min(view.width, 2 * view.height)
    moved = View(
        view.x + shift[0],
        view.y + shift[1],
        view.width * zoom,
        view.height * zoom * stretch,
        view.degrees + degrees,
    )
    return warp(sample, moved, framing, rng)


def warp(sample: Sample, view: View, framing: Framing, rng: Generator) -> tuple[Pixels, Floats | None]:
    """The view, mirrored and turned over at random."""
    view = replace(view, width=view.width * rng.choice([-1, 1]), height=view.height * rng.choice([-1, 1]))
    size = (framing.width, framing.height)
    matrix = view.matrix(*size)
    if framing.width == framing.height and rng.random() < 0.5:
        matrix = matrix[:, [1, 0, 2]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if sample.is_plain else cv2.BORDER_REFLECT
    picture: Pixels = np.asarray(cv2.warpAffine(sample.pixels, matrix, size, flags=flags, borderMode=border))
    if sample.mask is None:
        return picture, None
    return picture, cv2.warpAffine(sample.mask, matrix, size, flags=flags).astype(np.float32) / 255


def relight(picture: Pixels, rng: Generator, strength: float = 1.0) -> Pixels:
    """Other light, white balance, lens and compression."""
    if rng.random() < 0.25:
        picture = shade(picture, 1 + 0.1 * strength * clouds(picture.shape, rng.uniform(50, 150), rng))
    saturation, gamma, exposure = np.exp(rng.normal(0, np.multiply((0.09, 0.1, 0.1), strength)))
    gains = exposure * np.exp(rng.normal(0, 0.025 * strength, (3, 1)))
    mixed = cv2.transform(picture, gains * (saturation * np.eye(3) + (1 - saturation) * _LUMA))
    mixed = cv2.LUT(mixed, (255 * _LEVELS**gamma + 0.5).astype(np.uint8))
    lens = rng.random() / strength
    if lens < 0.08:
        mixed = cv2.GaussianBlur(mixed, (5, 5), rng.uniform(0.4, 1.0))
    elif lens < 0.22:
        amount = rng.uniform(0.2, 0.9)
        mixed = cv2.addWeighted(mixed, 1 + amount, cv2.blur(mixed, (3, 3)), -amount, 0)
    if rng.random() < 0.08 * strength:
        jpeg = cv2.imencode(".jpg", mixed, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return np.asarray(mixed)
