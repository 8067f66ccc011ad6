"""A model's inputs and answers in plain words, whatever its training table's headings were."""

import re
from collections.abc import Sequence
from datetime import timedelta
from math import ceil, floor, log10
from typing import TYPE_CHECKING

from leafwatch.base.reason import Reason
from leafwatch.inference.prediction import weeks
from leafwatch.text.wording import in_sentence

if TYPE_CHECKING:  # the page uses this module, and the manifest would bring NumPy into the daemon
    from leafwatch.inference.prediction.manifest import Head, Input, TableManifest

_SPELLED_OUT = {
    "inc": "incidence",
    "incid": "incidence",
    "sev": "severity",
    "lat": "latitude",
    "lon": "longitude",
    "temp": "temperature",
    "rh": "humidity",
    "evap": "evaporation",
    "ph": "pH",
}
_ELEMENTS = {"n", "p", "k", "ca", "mg", "fe", "mn", "zn", "cu", "b", "na"}
_UNIT = re.compile(r"\s*[(\[][^()\[\]]+[)\]]\s*$|[\s_]*(%|(?<![a-z])(pct|percent)\b)", re.IGNORECASE)


def plain_words(heading: str) -> str:
    """ "leaf_blast_pct" is "Leaf blast", and "soil_mg" is "Soil Mg"."""
    words = (_UNIT.sub("", heading) or heading).replace("_", " ").split()
    if words and words[0].lower() in ("leaf", "soil") and words[-1] in _ELEMENTS:
        words[-1] = words[-1].capitalize()
    text = " ".join(_SPELLED_OUT.get(word.lower(), word) for word in words)
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def label(wanted: "Input") -> Reason:
    """A heading of the user's own table stays in that user's words."""
    if wanted.role == "week":
        return Reason("label-week")
    if wanted.role == "scouting":
        return Reason("label-scouted", count=wanted.weeks_before)
    if wanted.role != "weather":
        return Reason("quoted", text=plain_words(wanted.label))
    weekly = weeks.WEEKLY.get(wanted.quantity or "")
    what = Reason("part", kind=weekly.label) if weekly else plain_words(wanted.column)
    return Reason("label-weather", what=what, count=wanted.weeks_before)


def label_of(wanted: "Input") -> str:
    return str(label(wanted))


def with_unit(number: str, unit: str) -> str:
    return f"{number} {unit}".rstrip()


def learned_range(wanted: "Input") -> tuple[str, str] | None:
    """The ends, rounded outward to two digits of the width, so that a value called outside looks so too."""
    if wanted.low is None or wanted.high is None:
        return None
    width = wanted.high - wanted.low or abs(wanted.high) or 1
    step = min(10.0 ** (floor(log10(width)) - 1), 1 if width < 1000 else width)
    low, high = floor(round(wanted.low / step, 6)) * step, ceil(round(wanted.high / step, 6)) * step
    return f"{low:.10g}", f"{high:.10g}"


def season(season_weeks: Sequence[int]) -> Reason | None:
    """Such as "weeks 20 to 40 (14 May to 7 Oct)". None stands for the whole year."""
    if len(season_weeks) in (0, weeks.WEEKS_IN_YEAR):
        return None
    spans = [
        Reason(
            "season-span",
            first=weeks.first_day(2001, first),
            last=weeks.first_day(2001, last) + timedelta(days=6 + (last == weeks.WEEKS_IN_YEAR)),
        )
        for first, last in weeks.runs_of_weeks(season_weeks)
    ]
    runs = [Reason("week-run", first=first, last=last) for first, last in weeks.runs_of_weeks(season_weeks)]
    return Reason("season-weeks", weeks=runs, spans=spans)


def basis(manifest: "TableManifest", head: "Head") -> Reason:
    """Which scouting a severity rests on."""
    ages = [
        each.weeks_before for each in manifest.inputs if each.role == "scouting" and each.name in head.inputs
    ]
    return Reason("from-weeks-scouting", count=min(ages)) if ages else Reason("without-scouting")


def outcome(manifest: "TableManifest", head: "Head") -> Reason:
    """What a survey's probability is of: "incidence is above 30 %"."""
    if head.above is None:
        return Reason("disease-present")
    threshold = with_unit(f"{head.above:g}", manifest.unit)
    return Reason("target-above", target=in_sentence(plain_words(manifest.target)), threshold=threshold)


def scored(outcome: Reason, probability: float) -> Reason:
    """No survey proves that a site is safe, or that it is diseased."""
    percent = round(100 * probability)
    code = "outcome-unlikely" if percent < 1 else "outcome-likely" if percent > 99 else "outcome-scored"
    return Reason(code, outcome=outcome, probability_pct=percent)


def scouting(days_ago: int) -> Reason:
    code = {0: "scouting-today", 1: "scouting-yesterday"}.get(days_ago, "scouting-days-ago")
    return Reason(code, count=days_ago)
