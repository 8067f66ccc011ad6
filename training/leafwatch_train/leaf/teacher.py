"""Distillation: a small network learns to describe and to doubt a photo as a large one does."""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from torch import Tensor, nn
from torch.nn import functional

from leafwatch_train.leaf.backbones import frozen_backbone
from leafwatch_train.leaf.lesson import Lesson
from leafwatch_train.leaf.methods import METHODS, Recipe
from leafwatch_train.leaf.splits import make_folds

_DOUBT_WEIGHT, _DESCRIPTION_WEIGHT = 0.3, 2.0


class Teacher(nn.Module):
    """Looks at each photo once. Called with the student's work on a batch, it gives a loss."""

    def __init__(self, lesson: Lesson, recipe: Recipe, student_width: int) -> None:
        super().__init__()
        assert recipe.teacher is not None
        pictures, shape = lesson.pictures(), (lesson.framing.height, lesson.framing.width)
        backbones = [
            frozen_backbone(name, shape, recipe.pretrained) for name in METHODS[recipe.teacher].backbones
        ]
        features = torch.cat([backbone.cached(pictures) for backbone in backbones], dim=1)
        features = (features - features.mean(dim=0)) / (features.std(dim=0) + 1e-6)
        # Out of fold: about photos that it had learned, the teacher would have no doubts to pass on.
        folds = make_folds([sample.label for sample in lesson.samples], lesson.groups, 4, recipe.seed)
        probe = LogisticRegression(C=0.02, max_iter=300)
        beliefs = cross_val_predict(
            probe, features.numpy(), lesson.targets(), cv=folds, method="predict_proba"
        )
        self.features, self.beliefs = nn.Buffer(features), nn.Buffer(torch.from_numpy(beliefs).float())
        self.projection = nn.Linear(student_width, features.shape[1])

    def forward(self, summary: Tensor, logits: Tensor, sources: NDArray[np.intp]) -> Tensor:
        rows = np.flatnonzero(sources >= 0)
        doubt = functional.cross_entropy(logits[rows, :-1], self.beliefs[sources[rows]])
        likeness = functional.cosine_similarity(self.projection(summary[rows]), self.features[sources[rows]])
        return _DOUBT_WEIGHT * doubt + _DESCRIPTION_WEIGHT * (1 - likeness.mean())
