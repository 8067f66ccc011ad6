"""Times, numbers and names as a grower reads them."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from leafwatch.base.class_names import everyday_name
from leafwatch.base.errors import translatable
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.records.verdict import DISEASED, Finding, Verdict
from leafwatch.text.wording import Wording

_DOUBTS = {
    "uncertain": translatable("Not sure"),
    "unfamiliar": translatable("Unfamiliar"),
    "poor_image": translatable("Poor photo"),
    "unreadable": translatable("Unreadable"),
}
_DERIVED = {
    "dew_point_c": (translatable("dew point"), "°C"),
    "vpd_kpa": (translatable("vapour pressure deficit"), "kPa"),
}


def ago(time: datetime, now: datetime, words: Wording) -> str:
    minutes = (now - time) // timedelta(minutes=1)
    if minutes < 1:
        return words.text("just now")
    if minutes < 120:
        return words.text("{minutes} min ago", minutes=minutes)
    if minutes < 48 * 60:
        return words.text("{hours} h ago", hours=minutes // 60)
    return words.text("{days} days ago", days=minutes // (24 * 60))


def capital(text: str) -> str:
    """It leaves "pH" alone."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def sentence(message: object) -> str:
    return capital(str(message)).rstrip(".") + ("" if str(message).endswith("?") else ".")


def prose(message: str, title: str = "", *, words: Wording) -> str:
    """Without the title that stands above it, and with no line break between a number and its unit."""
    if title and (repeated := re.match(rf"{re.escape(title)}\s?: ", message, re.IGNORECASE)):
        message = capital(message[repeated.end() :])
    message = re.sub(r"`([^`]+)`", r"“\1”", plain(message, words))
    return re.sub(r"(?<=\d) (?=%|°[CF]|(h|mm|kPa|am|pm)\b)", "\u00a0", message)


def plain(message: str, words: Wording) -> str:
    """A fault's cause may quote a driver, a library or an older release."""
    message = re.sub(r"\[Errno -?\d+\] ", "", message)
    return re.sub(
        rf"\b({'|'.join(QUANTITIES)})\b", lambda name: words.term(QUANTITIES[name[0]].label), message
    )


def plain_name(label: str) -> str:
    return capital(" ".join(label.replace("_", " ").split()))


def percent(share: float) -> str:
    """Rounded down, so that nothing short of certain reads as 100."""
    return f"{int(share * 100 + 1e-9)}\u00a0%"


def verdict(finding: Finding, words: Wording) -> str:
    """A label that is not to be trusted is never the headline."""
    if isinstance(finding, Verdict) and len(finding.symptoms) > 1:
        return capital(words.listed([words.term(everyday_name(label)) for label in finding.symptoms]))
    if finding.cause == Reason("spots-dismissed"):
        return words.text("Not a disease")
    if (finding.status, finding.label) == ("ok", DISEASED):
        return words.text("Symptoms seen")
    if isinstance(finding, Verdict) and finding.aim and finding.aim.too_far and finding.status != "ok":
        return words.text("Too far")
    return (
        words.title(everyday_name(finding.label or ""))
        if finding.status == "ok"
        else words.text(_DOUBTS[finding.status])
    )


def tells(manifest: Mapping[str, Any], words: Wording) -> str:
    diseases = [everyday_name(label) for label in manifest["classes"] if label != manifest["healthy"]]
    if diseases == [DISEASED]:
        return words.text("It tells diseased leaves from healthy ones, on any crop.")
    return words.text("It knows {diseases:term}.", diseases=diseases)


def quantity(name: str, value: float, words: Wording) -> tuple[str, str]:
    if name == "leaf_wet_fraction":
        return words.text("Leaves"), words.term("wet" if value >= 0.5 else "dry")
    label, unit = _DERIVED.get(name) or (QUANTITIES[name].label, QUANTITIES[name].unit)
    return words.title(label), words.amount(value, unit)
