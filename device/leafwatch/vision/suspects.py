"""The diseases that symptoms may be of: each crop's common ones, and those that the weather makes due."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.site import Site
from leafwatch.base.reason import Reason
from leafwatch.records.infection import Infection


class _Common(NamedTuple):
    label: str
    """As in a watched disease's `symptom_labels`, and a leaf model's classes."""
    title: str
    signs: str


_POWDERY = _Common("powdery_mildew", "Powdery mildew", "signs-powdery-mildew")
_POWDERY_BENEATH = _POWDERY._replace(signs="signs-powdery-mildew-beneath")
_DOWNY = _Common("downy_mildew", "Downy mildew", "signs-downy-mildew")
_GREY_MOULD = _Common("grey_mould", "Grey mould", "signs-grey-mould")
_ANTHRACNOSE = _Common("anthracnose", "Anthracnose", "signs-anthracnose")
_ANGULAR = _Common("angular_leaf_spot", "Angular leaf spot", "signs-angular-leaf-spot")
_BACTERIAL = _Common("bacterial_spot", "Bacterial spot", "signs-bacterial-spot")
_LEAF_SPOT = _Common("leaf_spot", "Leaf spot", "signs-leaf-spot")
_VIRUS = _Common("virus", "Virus", "signs-virus")
_WILT = _Common("wilt", "Fusarium or Verticillium wilt", "signs-wilt")
_PHYTOPHTHORA = _Common("phytophthora_blight", "Phytophthora blight", "signs-phytophthora")
_GUMMY = _Common("gummy_stem_blight", "Gummy stem blight", "signs-gummy-stem-blight")
_SCAB = _Common("scab", "Scab", "signs-scab")
_FIRE_BLIGHT = _Common("fire_blight", "Fire blight", "signs-fire-blight")
_RUST = _Common("rust", "Rust", "signs-rust")
_JUNIPER_RUST = _RUST._replace(signs="signs-juniper-rust")
_LATE_BLIGHT = _Common("late_blight", "Late blight", "signs-late-blight")
_EARLY_BLIGHT = _Common("early_blight", "Early blight", "signs-early-blight")

_ANY_CROP = [_POWDERY, _DOWNY, _GREY_MOULD, _LEAF_SPOT, _RUST, _BACTERIAL, _VIRUS]
# Those that show on leaves, the commonest first.
COMMON_BY_CROP = {
    "apple": [
        _SCAB,
        _POWDERY,
        _FIRE_BLIGHT,
        _JUNIPER_RUST,
        _Common("black_rot", "Black rot (frog-eye leaf spot)", "signs-frog-eye"),
    ],
    "basil": [_DOWNY, _GREY_MOULD, _WILT, _BACTERIAL],
    "cucumber": [_POWDERY, _DOWNY, _GREY_MOULD, _ANTHRACNOSE, _ANGULAR, _GUMMY, _VIRUS],
    "grape": [
        _DOWNY._replace(signs="signs-oil-spots"),
        _POWDERY_BENEATH,
        _Common("black_rot", "Black rot", "signs-grape-black-rot"),
        _GREY_MOULD,
        _Common("phomopsis", "Phomopsis", "signs-phomopsis"),
        _Common("esca", "Esca", "signs-esca"),
    ],
    "lettuce": [
        _DOWNY,
        _GREY_MOULD,
        _Common("drop", "Sclerotinia drop or bottom rot", "signs-soft-rot"),
        _POWDERY,
    ],
    "melon": [_POWDERY, _DOWNY, _ANTHRACNOSE, _GUMMY, _WILT, _VIRUS],
    "olive": [
        _Common("peacock_spot", "Peacock spot", "signs-peacock-spot"),
        _Common("cercospora", "Cercospora leaf spot", "signs-olive-cercospora"),
        _ANTHRACNOSE,
        _Common("dieback", "Verticillium wilt or Xylella", "signs-olive-dieback"),
    ],
    "onion": [
        _DOWNY._replace(signs="signs-onion-downy-mildew"),
        _Common("leaf_blight", "Leaf blight", "signs-onion-leaf-blight"),
        _Common("purple_blotch", "Purple blotch", "signs-purple-blotch"),
    ],
    "pear": [
        _SCAB,
        _FIRE_BLIGHT,
        _Common("brown_spot", "Brown spot", "signs-pear-brown-spot"),
        _JUNIPER_RUST,
    ],
    "pepper": [_BACTERIAL, _POWDERY_BENEATH, _GREY_MOULD, _ANTHRACNOSE, _PHYTOPHTHORA, _VIRUS],
    "potato": [_LATE_BLIGHT, _EARLY_BLIGHT, _VIRUS, _WILT],
    "rice": [
        _Common("blast", "Blast", "signs-rice-blast"),
        _Common("brown_spot", "Brown spot", "signs-rice-brown-spot"),
        _Common("sheath_blight", "Sheath blight", "signs-sheath-blight"),
        _Common("bacterial_blight", "Bacterial blight", "signs-rice-bacterial-blight"),
    ],
    "squash": [_POWDERY, _DOWNY, _PHYTOPHTHORA, _VIRUS],
    "strawberry": [
        _POWDERY._replace(signs="signs-strawberry-powdery-mildew"),
        _LEAF_SPOT,
        _GREY_MOULD,
        _ANTHRACNOSE,
        _ANGULAR,
    ],
    "tomato": [
        _LATE_BLIGHT,
        _EARLY_BLIGHT,
        _GREY_MOULD,
        _Common("leaf_mould", "Leaf mould", "signs-leaf-mould"),
        _POWDERY_BENEATH,
        _Common("septoria_leaf_spot", "Septoria leaf spot", "signs-septoria"),
        _BACTERIAL,
        _WILT,
        _VIRUS,
    ],
}


@dataclass(frozen=True)
class Suspect:
    """`disease` is its name in the diary, and for one that `is_watched` also in the plan."""

    key: str
    disease: str
    title: str
    crop: str | None
    labels: Sequence[str]
    signs: Reason
    is_watched: bool
    due_from: Infection | None = None

    def is_called(self, label: str) -> bool:
        return _letters(label) in map(_letters, self.labels)


def suspects(site: Site, infections: Sequence[Infection], seen: datetime) -> list[Suspect]:
    """Those whose symptoms are due at `seen` come first, the one with the latest infection leading."""
    due = {each.disease: each for each in due_infections(site.diseases, infections, seen)}
    listed = [replace(each, due_from=due.get(each.disease)) for each in _of_site(site)]
    return sorted(listed, key=lambda each: seen - each.due_from.time if each.due_from else timedelta.max)


def due_infections(
    diseases: Sequence[DiseaseSettings], infections: Sequence[Infection], time: datetime
) -> list[Infection]:
    """The infections that no spray stopped, and whose incubation may end at `time`."""
    days = {each.name: [timedelta(days=days) for days in each.incubation_days] for each in diseases}
    return [
        each
        for each in infections
        if each.cover == "unprotected"
        and each.disease in days
        and each.time + days[each.disease][0] <= time <= each.end + days[each.disease][1]
    ]


def crops_of(site: Site) -> list[str]:
    named = [crop.name for crop in site.crops] + [crop for each in site.diseases for crop in each.crops]
    return list(dict.fromkeys(named))


def _of_site(site: Site) -> Iterator[Suspect]:
    """A watched disease that no crop's list describes is a suspect as well."""
    described = set()
    for crop in crops_of(site) or [""]:
        commons = COMMON_BY_CROP.get(crop, _ANY_CROP)
        watched = [each for each in site.diseases if crop in each.crops or not each.crops]
        for label, title, signs in commons:
            models = [each for each in watched if label in each.symptom_labels]
            described |= {each.name for each in models}
            key = f"{crop}-{label}".replace("_", "-").strip("-")
            labels = [label]
            if models:
                # One model may stand for two diseases, each of which keeps its own title and label.
                others = {each.label for each in commons}
                labels += [each for each in models[0].symptom_labels if each not in others]
                title = models[0].title if models[0].symptom_labels[0] == label else title
            name = models[0].name if models else key
            yield Suspect(key, name, title, crop or None, labels, Reason(signs), bool(models))
    for each in site.diseases:
        if each.name not in described:
            signs_unknown = Reason("signs-unknown")
            yield Suspect(each.name, each.name, each.title, None, each.symptom_labels, signs_unknown, True)


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))
