"""Distillation: large networks learn the photos first, and then show a small one what they see."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.backbones import Backbone
from leafwatch_train.leaf.fine_tuning import fine_tune
from leafwatch_train.leaf.hardware import DEVICE, fast_precision
from leafwatch_train.leaf.methods import METHODS
from leafwatch_train.leaf.schedule import Schedule, label_loss

_BATCH = 64 if DEVICE.type == "cuda" else 16  # training a large network takes much memory
_MOST_PICTURES = 40_000  # a large network needs few, and past them forgets what it knew of other things
_SOFTENING = 2
_LABEL_WEIGHT, _ANSWER_WEIGHT, _MAP_WEIGHT = 0.3, 2.0, 6.0


class Teacher(nn.Module):
    def __init__(self, schedule: Schedule, student_width: int) -> None:
        super().__init__()
        assert schedule.recipe.teacher is not None
        framing, answers = schedule.dataset.framing, len(schedule.dataset.classes) + 1
        self._backbones = backbones = [
            Backbone(name, (framing.height, framing.width), schedule.recipe.pretrained)
            for name in METHODS[schedule.recipe.teacher].backbones
        ]
        self.members = nn.ModuleList(_Member(backbone, answers) for backbone in backbones)
        self.projection = nn.Conv2d(student_width, sum(each.map_width for each in backbones), 1)
        """Learns with the student, to turn its last maps into the members'."""
        self.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._fit(replace(schedule, pictures=min(schedule.pictures, _MOST_PICTURES)))

    def _fit(self, schedule: Schedule) -> None:
        def loss(pictures: Tensor, allowed: Tensor) -> Tensor:
            return torch.stack([label_loss(member(pictures)[0], allowed) for member in self.members]).sum()

        heads = nn.ModuleList(member.get_submodule("head") for member in self.members)
        self.train()
        fine_tune(heads, self._backbones, schedule.steps(_BATCH, "Training the teacher"), loss)
        self.eval()

    def loss(self, pictures: Tensor, allowed: Tensor, logits: Tensor, maps: Tensor) -> Tensor:
        """`logits` and `maps` are the student's. Only the first pictures need have `allowed` answers.

        Matching the maps teaches what the classes alone do not, such as what tells one crop from another.
        """
        with torch.no_grad():
            answers, seen = zip(*(member(pictures) for member in self.members), strict=True)
            beliefs = (torch.stack(answers).mean(dim=0) / _SOFTENING).softmax(dim=1)
            grid = (maps.shape[2], maps.shape[3])
            wanted = torch.cat([functional.adaptive_avg_pool2d(each.float(), grid) for each in seen], dim=1)
            wanted = functional.batch_norm(wanted, None, None, training=True)
        with fast_precision():
            projected = self.projection(maps)
        guesses = (logits / _SOFTENING).log_softmax(dim=1)
        return (
            _LABEL_WEIGHT * label_loss(logits[: len(allowed)], allowed)
            + _ANSWER_WEIGHT * functional.kl_div(guesses, beliefs, reduction="batchmean")
            + _MAP_WEIGHT * functional.mse_loss(projected.float(), wanted)
        )


def mixed(pictures: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
    """The last pictures are blended or spliced with the first. Only a teacher can say what they show."""
    count, width = len(pictures) * 3 // 16, pictures.shape[2]
    pictures = pictures.float()
    blended, spliced = pictures[-2 * count : -count], pictures[-count:]
    blended.lerp_(pictures[:count], torch.rand(count, 1, 1, 1, device=pictures.device))
    seam = int(torch.randint(width // 4, 3 * width // 4, ()))
    spliced[:, :, seam:] = pictures[count : 2 * count, :, seam:]
    return pictures, allowed[: -2 * count]


class _Member(nn.Module):
    def __init__(self, backbone: Backbone, answers: int) -> None:
        super().__init__()
        self.backbone, self.head = backbone, nn.Linear(backbone.width, answers)
        nn.init.zeros_(self.head.weight)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        with fast_precision():
            pooled, maps = self.backbone.see(pictures)
        return self.head(functional.layer_norm(pooled.float(), pooled.shape[1:])), maps
