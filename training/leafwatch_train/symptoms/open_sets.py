"""Which photos of the open sets are for training, for validation and for the test; and whose they are."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

from leafwatch.base.photo_paths import find_photos

Part = Literal["train", "validation", "test"]

_CREDITS = {
    "PlantVillage, Hughes and Salathé 2015 (CC BY 4.0 or CC BY-SA 3.0)": (
        "apple-lab",
        "tomato-lab",
        "no-leaf/scene",
    ),
    "PlantDoc, Singh et al. 2020 (CC BY 4.0)": ("apple-web", "tomato-web", "crops-web"),
    "iBean, Makerere AI Lab and NaCRRI (MIT)": ("bean-field",),
    "black gram leaves of Talasila et al. 2022 (CC BY 4.0)": ("blackgram-field",),
    "strawberry leaves of Afzaal et al. 2021 (CC BY 4.0)": ("strawberry-field",),
    "olive leaves of Uğuz and Uysal (no licence stated)": ("olive",),
    "coffee leaves of Esgario, Krohling and Ventura (MIT)": ("coffee-masks",),
    "apple trees of RTA and LatHort, project lzp-2019/1-0094 (CC BY 4.0)": ("canopy-far",),
    "tomato rows of RicoFerdian/tomato-dataset (no licence stated) and of Wu et al. 2023 (CC BY 4.0)": (
        "greenhouse-rows",
    ),
    "time-lapse frames of JakWai01/growlab and Alex Ellis (MIT), and of "
    "mhmtgnctrk/cucumber_disease_recognition and sjchiass/plant_timelapse (no licence stated)": ("cameras",),
    "hands of the Sign Language Digits Dataset (Apache-2.0)": ("no-leaf/hand",),
}


def credit(names: list[str] | None = None) -> str:
    """For a model that learned from those sets; by default, from all."""
    owed = [text for text, sets in _CREDITS.items() if names is None or set(sets) & set(names)]
    return f"Learned from {'; '.join(owed)}."


def photos_of(leaves: Path, name: str, part: Part) -> list[Path]:
    """The last sixth of each class in train/ is for validation: neighbours in name may show one leaf.

    A set that comes unsplit gives every fourth photo to test, and has no validation part.
    """
    if not (leaves / name / "train").is_dir():
        photos = enumerate(find_photos(leaves / name))
        return [photo for place, photo in photos if part == ("test" if place % 4 == 3 else "train")]
    classes = defaultdict(list)
    for photo in find_photos(leaves / name / ("test" if part == "test" else "train")):
        if photo.parent.name != "masks":
            # Tomato's classes hold series from several farms, and training must have some of each.
            series = re.split(r"\d", photo.name)[0] if name == "tomato-lab" else ""
            classes[photo.parent, series].append(photo)
    chosen = []
    for members in classes.values():
        cut = len(members) * 5 // 6
        chosen += {"train": members[:cut], "validation": members[cut:], "test": members}[part]
    return chosen
