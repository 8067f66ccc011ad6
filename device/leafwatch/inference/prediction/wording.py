"""A model's inputs and answers in plain words, whatever its training table's headings were."""

import re
from collections.abc import Sequence
from datetime import timedelta
from math import ceil, floor, log10

from leafwatch.inference.prediction import weeks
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


def label_of(wanted: Input) -> str:
    when = "last week" if wanted.weeks_before == 1 else f"{wanted.weeks_before} weeks ago"
    if wanted.role == "scouting":
        return f"Severity scouted {when}"
    if wanted.role == "weather" and wanted.quantity is None:
        return f"{plain_words(wanted.column)}, {when}"
    return plain_words(wanted.label)


def with_unit(number: str, unit: str) -> str:
    return f"{number} {unit}".rstrip()


def learned_range(wanted: Input) -> str:
    """Rounded outward, to two digits of its width, so that whatever is called outside it looks so too."""
    if wanted.low is None or wanted.high is None:
        return ""
    width = wanted.high - wanted.low or abs(wanted.high) or 1
    step = min(10.0 ** (floor(log10(width)) - 1), 1 if width < 1000 else width)
    low, high = floor(round(wanted.low / step, 6)) * step, ceil(round(wanted.high / step, 6)) * step
    return with_unit(f"{low:.10g} to {high:.10g}", wanted.unit)


def season_in_words(season: Sequence[int]) -> str:
    """Such as "weeks 20 to 40 (14 May to 7 October)"; empty for the whole year."""
    if len(season) in (0, weeks.WEEKS_IN_YEAR):
        return ""
    spans = []
    for first, last in weeks.runs_of_weeks(season):
        start, end = weeks.first_day(2001, first), weeks.first_day(2001, last) + timedelta(days=6)
        spans.append(f"{start.day} {start:%B} to {end.day + (last == weeks.WEEKS_IN_YEAR)} {end:%B}")
    return f"weeks {weeks.describe_weeks(season)} ({' and '.join(spans)})"


def outcome(manifest: TableManifest, head: Head) -> str:
    """What a survey's probability is of: "Incidence is above 30 %"."""
    if head.above is None:
        return "Disease is present"
    return f"{plain_words(manifest.target)} is above {with_unit(f'{head.above:g}', manifest.unit)}"


def probability_in_words(probability: float) -> str:
    """No survey proves that a site is safe, or that it is diseased."""
    percent = round(100 * probability)
    return "under 1 %" if percent < 1 else "over 99 %" if percent > 99 else f"{percent} %"


def scouting_in_words(days_ago: int) -> str:
    return {0: "today's scouting", 1: "yesterday's scouting"}.get(days_ago, f"scouting {days_ago} days ago")
