"""Distillation: large networks learn the lesson first, and then show a small one what they see."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.backbones import Backbone
from leafwatch_train.leaf.course import Course, descend, label_loss
from leafwatch_train.leaf.hardware import DEVICE, fast_precision
from leafwatch_train.leaf.methods import METHODS

_BATCH = 64 if DEVICE.type == "cuda" else 16  # training a large network takes much memory
_MOST_PICTURES = 40_000  # a large network needs few, and past them forgets what it knew of other things
_TRANSFORMER_RATE, _CONVOLUTION_RATE, _HEAD_RATE = 3e-5, 1.5e-4, 1e-3
_SOFTENING = 2
_LABEL_WEIGHT, _ANSWER_WEIGHT, _MAP_WEIGHT = 0.3, 2.0, 6.0


class Teacher(nn.Module):
    def __init__(self, course: Course, student_width: int) -> None:
        super().__init__()
        assert course.recipe.teacher is not None
        framing, answers = course.lesson.framing, len(course.lesson.classes) + 1
        backbones = [
            Backbone(name, (framing.height, framing.width), course.recipe.pretrained)
            for name in METHODS[course.recipe.teacher].backbones
        ]
        self.experts = nn.ModuleList(_Expert(backbone, answers) for backbone in backbones)
        self.projection = nn.Conv2d(student_width, sum(each.map_width for each in backbones), 1)
        """Learns with the student, to turn its last maps into the experts'."""
        self.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._fit(replace(course, pictures=min(course.pictures, _MOST_PICTURES)))

    def _fit(self, course: Course) -> None:
        groups = [group for expert in self.experts for group in expert.groups()]  # type: ignore[operator]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        self.train()
        for done, pictures, allowed in course.steps(_BATCH, "Training the teacher"):
            losses = [label_loss(expert(pictures)[0], allowed) for expert in self.experts]
            descend(optimizer, torch.stack(losses).sum(), done)
        optimizer.zero_grad()
        self.eval()

    def loss(self, pictures: Tensor, allowed: Tensor, logits: Tensor, maps: Tensor) -> Tensor:
        """`logits` and `maps` are the student's. Only the first pictures need have `allowed` answers.

        Matching the maps teaches what the classes alone do not, such as what tells one crop from another.
        """
        with torch.no_grad():
            answers, seen = zip(*(expert(pictures) for expert in self.experts), strict=True)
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


class _Expert(nn.Module):
    def __init__(self, backbone: Backbone, answers: int) -> None:
        super().__init__()
        self.backbone, self.head = backbone, nn.Linear(backbone.width, answers)
        nn.init.zeros_(self.head.weight)

    def groups(self) -> list[dict[str, object]]:
        rate = _TRANSFORMER_RATE if self.backbone.patch else _CONVOLUTION_RATE
        return [
            {"params": self.backbone.parameters(), "peak": rate, "max_norm": 1.0},
            {"params": self.head.parameters(), "peak": _HEAD_RATE},
        ]

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        with fast_precision():
            pooled, maps = self.backbone.see(pictures)
        return self.head(functional.layer_norm(pooled.float(), pooled.shape[1:])), maps
