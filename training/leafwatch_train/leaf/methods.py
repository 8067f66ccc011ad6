"""The methods by name, and the choices that a user can make. Light to import."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_METHOD = "mobilenet"

# A backbone is a timm model, except AlexNet, which only torchvision has.
BACKBONES = {
    "alexnet": "alexnet",
    "convnext": "convnext_tiny.fb_in22k",
    "densenet121": "densenet121.ra_in1k",
    "dinov2": "vit_small_patch14_dinov2.lvd142m",
    "resnet101": "resnet101.tv_in1k",
    "vgg16": "vgg16.tv_in1k",
    "vgg19": "vgg19.tv_in1k",
    "vit": "vit_base_patch16_224.augreg2_in21k_ft_in1k",
}


@dataclass(frozen=True)
class Method:
    module: Literal["student", "classic", "large"]
    """Holds `learn(dataset, recipe)`."""
    backbones: tuple[str, ...] = ()
    median_filter: bool = False

    @property
    def extra(self) -> str:
        return "train" if self.module == "classic" else "deep"


METHODS = {
    "mobilenet": Method("student"),
    "slim": Method("student"),
    "tiny": Method("student"),
    "stack": Method("classic"),
    "forest": Method("classic"),
    "xgboost": Method("classic"),
    "resnet101": Method("large", ("resnet101",)),
    "densenet121": Method("large", ("densenet121",)),
    "dinov2": Method("large", ("dinov2",)),
    "convnext": Method("large", ("convnext",)),
    "dinov2-convnext": Method("large", ("dinov2", "convnext")),
    "alexnet": Method("large", ("alexnet",), median_filter=True),
    "vgg16": Method("large", ("vgg16",), median_filter=True),
    "vgg19": Method("large", ("vgg19",), median_filter=True),
    "vit": Method("large", ("vit",), median_filter=True),
    "vit-vgg16": Method("large", ("vit", "vgg16"), median_filter=True),
    "vit-vgg19": Method("large", ("vit", "vgg19"), median_filter=True),
}
TEACHERS = [name for name, method in METHODS.items() if method.backbones]
OPTIMIZERS = ("adam", "rmsprop", "adagrad")
STARTS = ("leaves", "imagenet")


@dataclass(frozen=True)
class Recipe:
    method: str = DEFAULT_METHOD
    seed: int = 0
    epochs: int | None = None
    size: tuple[int, int] | None = None
    field: bool = False
    glance: bool = False
    start: str = STARTS[0]
    teacher: str | None = None
    quantization_aware: bool = True
    optimizer: str = "adam"
    dropout: float = 0.2
    fine_tune: bool = False
    pretrained: bool = True
    min_confidence: tuple[tuple[str, float], ...] = ()
    """Pairs of a class, or "" for all, and the least that its bar may be."""
