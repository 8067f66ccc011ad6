"""The methods by name, and the choices that a user can make. Light to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from leafwatch.base.errors import InputError, suggest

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
SIZES = "give a side such as 256, or for long leaves 256x96; from 32 to 1024"


@dataclass(frozen=True)
class Recipe:
    method: str = DEFAULT_METHOD
    seed: int = 0
    epochs: int | None = None
    size: tuple[int, int] | None = None
    field: bool = False
    glance: bool = False
    second_look: bool = True
    start: str = STARTS[0]
    teacher: str | None = None
    quantization_aware: bool = True
    optimizer: str = "adam"
    dropout: float = 0.2
    fine_tune: bool = False
    pretrained: bool = True
    min_confidence: tuple[tuple[str, float], ...] = ()
    """Pairs of a class, or "" for all, and the least that its bar may be."""

    def __post_init__(self) -> None:
        _require_choice("method", self.method, list(METHODS))
        _require_choice("start", self.start, STARTS)
        _require_choice("optimizer", self.optimizer, OPTIMIZERS)
        if self.teacher:
            _require_choice("teacher", self.teacher, TEACHERS)
        if self.size and not 32 <= self.size[1] <= self.size[0] <= 1024:
            raise InputError(f"--size: {SIZES}")
        require_within("epochs", self.epochs, 1, 10_000)
        require_within("dropout", self.dropout, 0, 0.9)
        for _, least in self.min_confidence:
            require_within("min-confidence", least, 0, 0.9999)

    def require_effect(self, methods: Sequence[str], has_others: bool) -> None:
        """Some choices are only for the small networks."""
        small_only = {"other": has_others, "field": self.field, "teacher": self.teacher}
        small_only |= {"glance": self.glance, "start": self.start != Recipe.start}
        for option, value in small_only.items():
            if value and all(METHODS[name].module != "student" for name in methods):
                raise InputError(f"--{option} has no effect on --method {self.method}; leave one of them out")


def require_within(option: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"--{option} is {value:g}; give a number from {least:g} to {most:g}")


def _require_choice(option: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise InputError(f'--{option} is "{given}"; {suggest(given, choices)}')
