"""Rebuilds the `symptoms` model, and the start that a user's training begins with.

    python tools/rebuild_symptoms.py DATA/leaves [--from-start]

First, two large teachers show an ImageNet network apple, tomato, olive and coffee leaves; this wants a GPU,
and --from-start takes the present start in its place. Two stages of about 20 minutes on one core follow.
The first leaves black gram out, and is kept in build/ to measure a crop that was never seen.
The start is the second stage's body, and the model is the mean of both stages' weights.
"""

from pathlib import Path

import click
import cv2
import torch
from rebuild_leaf_models import ROOT, Shipped, lay_out
from leafwatch_train.symptoms.export import export
from leafwatch_train.symptoms.networks import CellNetwork
from leafwatch_train.symptoms.sources import load_sources
from leafwatch_train.symptoms.pictures import Pictures
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from leafwatch_train.leaf import networks, student
from leafwatch_train.leaf.hardware import DEVICE
from leafwatch_train.leaf.job import Job, load_dataset
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.photos import read_photo_set
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.schedule import Schedule, optimizer_step

BUILD = ROOT / "build" / "symptoms"
WITHOUT_BLACK_GRAM = BUILD / "without-black-gram.onnx"
DISTILLED = Shipped(
    {"apple-lab": 1, "apple-web": 3, "tomato-lab": 1, "tomato-web": 2, "olive": 1 / 4, "coffee-masks": 1},
    ("no-leaf/scene",),
    Recipe(teacher="dinov2-convnext", start="imagenet", size=(256, 256), epochs=19, quantization_aware=False),
)
STEPS, BATCH = 1600, 32


def distil(leaves: Path) -> None:
    """One network learns every class of four crops."""
    lay_out(leaves, DISTILLED, BUILD)
    (together := BUILD / "together").mkdir()
    for label in BUILD.glob("*/train/*"):
        label.rename(together / f"{label.parts[-3]} {label.name}")
    job = Job(
        together, read_photo_set(together, "apple healthy", None), BUILD, DISTILLED.recipe, [BUILD / "others"]
    )
    networks.save_as_start(student.fit(Schedule.plan(load_dataset(job)[0], job.recipe))[0])


def fit(network: CellNetwork, pictures: Pictures, rate: float) -> CellNetwork:
    """Returns a running average of the weights, which is steadier on new photos than the last step."""
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    network.body.stem.requires_grad_(False).eval()
    heads = [*network.cells.parameters(), *network.crops.parameters(), *network.body.head.parameters()]
    groups = [{"params": network.body.stages.parameters(), "peak": rate}, {"params": heads, "peak": 2 * rate}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    for step in progress(range(1, STEPS + 1), "Training"):
        optimizer_step(optimizer, network.loss(pictures.batch(BATCH), in_fours=step % 2 == 0), step / STEPS)
        if step % 4 == 0:
            average.update_parameters(network)
    network.load_state_dict(average.module.state_dict())
    return network


@click.command(help=__doc__)
@click.argument("leaves", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--from-start", is_flag=True)
def main(leaves: Path, from_start: bool) -> None:
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    if not from_start:
        distil(leaves)
    BUILD.mkdir(parents=True, exist_ok=True)
    sources = load_sources(leaves)
    labels, crops = {(each.crop, each.label) for each in sources}, {each.crop for each in sources}
    network = CellNetwork(networks.create(Recipe(), len(labels)), len(crops))
    export(fit(network, Pictures(sources, 192, without="blackgram"), 8e-4), leaves, WITHOUT_BLACK_GRAM)
    both_stages = AveragedModel(network, use_buffers=True)
    both_stages.update_parameters(network)
    networks.save_as_start(fit(network, Pictures(sources, 224), 6e-4).body)
    both_stages.update_parameters(network.cpu())
    network.load_state_dict(both_stages.module.state_dict())
    export(network, leaves, ROOT / "exports" / "symptoms.onnx")


if __name__ == "__main__":
    main()
