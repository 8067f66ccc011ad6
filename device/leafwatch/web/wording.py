"""Times, numbers and names as a grower reads them."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from leafwatch.base.class_names import everyday_name
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.records.verdict import DISEASED, Finding, Verdict
from leafwatch.text.wording import Wording, listed

_DOUBTS = {
    "uncertain": "Not sure",
    "unfamiliar": "Unfamiliar",
    "poor_image": "Poor photo",
    "unreadable": "Unreadable",
}
_DERIVED = {"dew_point_c": ("Dew point", "°C"), "vpd_kpa": ("Vapour pressure deficit", "kPa")}


def ago(time: datetime, now: datetime) -> str:
    minutes = (now - time) // timedelta(minutes=1)
    if minutes < 1:
        return "just now"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days ago"


def capital(text: str) -> str:
    """It leaves "pH" alone."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def sentence(message: object) -> str:
    return capital(str(message)).rstrip(".") + ("" if str(message).endswith("?") else ".")


def prose(message: str, title: str = "") -> str:
    """Without the title that stands above it, and with no line break between a number and its unit."""
    if title and message.casefold().startswith(f"{title.casefold()}: "):
        message = capital(message[len(title) + 2 :])
    message = re.sub(r"`([^`]+)`", r"“\1”", plain(message))
    return re.sub(r"(?<=\d) (?=%|°[CF]|(h|mm|kPa|am|pm)\b)", "\u00a0", message)


def plain(message: str) -> str:
    """A fault's cause may quote a driver, a library or an older release."""
    message = re.sub(r"\[Errno -?\d+\] ", "", message)
    return re.sub(rf"\b({'|'.join(QUANTITIES)})\b", lambda name: QUANTITIES[name[0]].label.lower(), message)


def plain_name(label: str) -> str:
    return capital(" ".join(label.replace("_", " ").split()))


def percent(share: float) -> str:
    """Rounded down, so that nothing short of certain reads as 100."""
    return f"{int(share * 100 + 1e-9)}\u00a0%"


def verdict(finding: Finding) -> str:
    """A label that is not to be trusted is never the headline."""
    if isinstance(finding, Verdict) and len(finding.symptoms) > 1:
        return capital(listed([everyday_name(label) for label in finding.symptoms]))
    if finding.cause == Reason("spots-dismissed"):
        return "Not a disease"
    if (finding.status, finding.label) == ("ok", DISEASED):
        return "Symptoms seen"
    if isinstance(finding, Verdict) and finding.aim and finding.aim.too_far and finding.status != "ok":
        return "Too far"
    return capital(everyday_name(finding.label or "")) if finding.status == "ok" else _DOUBTS[finding.status]


def tells(manifest: Mapping[str, Any]) -> str:
    diseases = [everyday_name(label) for label in manifest["classes"] if label != manifest["healthy"]]
    if diseases == [DISEASED]:
        return "It tells diseased leaves from healthy ones, on any crop."
    return f"It knows {listed(diseases)}."


def quantity(name: str, value: float, words: Wording) -> tuple[str, str]:
    if name == "leaf_wet_fraction":
        return "Leaves", "wet" if value >= 0.5 else "dry"
    label, unit = _DERIVED.get(name) or (QUANTITIES[name].label, QUANTITIES[name].unit)
    return label, f"{value:.2f} kPa" if unit == "kPa" else words.amount(value, unit)
