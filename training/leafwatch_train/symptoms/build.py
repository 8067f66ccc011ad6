"""The whole job: from the open photos to `symptoms.onnx` and its large network."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import cv2
import onnx
import torch

from leafwatch.base.model_paths import SHIPPED
from leafwatch.inference.manifest import Manifest
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.manifest import FrameCalibration, Framing, LeafManifest, SecondLook, Trust
from leafwatch.vision.second_look import LARGE_NETWORK
from leafwatch_train.export import write_model
from leafwatch_train.leaf import networks
from leafwatch_train.leaf.build import made_up_picture, write_leaf_model
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.symptoms import fit
from leafwatch_train.symptoms.graphs import large_graph, small_graph
from leafwatch_train.symptoms.limits import with_limits
from leafwatch_train.symptoms.networks import DINOV2, Large, Small
from leafwatch_train.symptoms.open_sets import credit
from leafwatch_train.symptoms.pictures import SIDE, Pictures
from leafwatch_train.symptoms.scenes import CAMERAS, load_scenes
from leafwatch_train.symptoms.small_head import body_of, last_maps, with_new_head
from leafwatch_train.symptoms.sources import load_sources

_NEVER_IN_THE_BLOCK = (*CAMERAS, "blackgram")  # so that leaving one out takes only a new head
_SMALL_STEPS = 3200
_SELF_TEST_TOLERANCE = 0.5  # processors round int8 sums differently, and a transformer magnifies that
_CLASSES = ["healthy", DISEASED]
ROUGH = LeafManifest(
    name="symptoms",
    method="mobilenet",
    credit=credit(),
    classes=_CLASSES,
    healthy="healthy",
    input="frame",
    framing=Framing(kind="square", width=SIDE, height=SIDE),
    frame=FrameCalibration(offset=-1.5, area_penalty=0.85),
    trust=Trust(
        temperature=1,
        min_confidence=dict.fromkeys(_CLASSES, 0.75),
        max_novelty={label: [] for label in _CLASSES},
        min_sharpness=0.085,  # low, since paper and walls have no detail; a blurred leaf also seems short
        needs_colour=True,
    ),
    second_look=SecondLook(least=-2.5, most=0.5, share=0.55),
)


def build(data: Path, out: Path, count: int, without: Collection[str] = (), with_small: bool = False) -> None:
    """The large network learns from `count` pictures. `without` holds the crops and cameras to leave out."""
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    sources = load_sources(data / "leaves") + load_scenes(data)
    pictures = Pictures(sources, without)
    large_path, small_path = out / LARGE_NETWORK.relative_to(SHIPPED), out / "symptoms.onnx"
    large_path.parent.mkdir(parents=True, exist_ok=True)

    large = Large()
    lessons = fit.Lessons.draw(
        large, Pictures(sources, (*without, *_NEVER_IN_THE_BLOCK), seed=1), count * 7 // 10
    )
    fit.fit_block(large, lessons)
    fit.fit_head(large, fit.through_block(large, fit.Lessons.draw(large, pictures, count)))
    write_large(large_path, large)

    if with_small:
        small = Small(networks.create(Recipe(), len(pictures.labels)))
        fit.fit_small(small, pictures, _SMALL_STEPS)
        networks.save_as_start(small.body, out / networks.LEAF_WEIGHTS.name)
        graph = small_graph(small, pictures.batch(200).picture)
    else:
        body, batch = body_of(onnx.load(SHIPPED / small_path.name)), pictures.batch(count // 4 * 4)
        known, diseased = torch.from_numpy(batch.known), torch.from_numpy(batch.diseased)
        graph = with_new_head(body, fit.Lessons(last_maps(body, batch.picture), known, diseased))
    write_leaf_model(small_path, graph, ROUGH)
    write_leaf_model(small_path, graph, with_limits(small_path, large_path, data / "leaves"))


def write_large(path: Path, network: Large) -> None:
    """Its name changes with its weights, since a head fits only the network that it was fitted to."""
    graph = large_graph(network, made_up_picture(SIDE, SIDE)[None])
    manifest = Manifest(
        task="second-look",
        name=f"second-look-{hashlib.sha256(graph.SerializeToString()).hexdigest()[:8]}",
        method=DINOV2,
        credit=f"DINOv2 with registers, Oquab, Darcet et al., Meta AI (Apache-2.0). {credit()}",
    )
    write_model(path, graph, manifest, {"pixels": made_up_picture(42, 42)[None]}, _SELF_TEST_TOLERANCE)
