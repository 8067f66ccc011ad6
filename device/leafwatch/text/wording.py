"""Reasons, quantities and times as one reader takes them. Everything else is codes, SI and UTC."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from gettext import NullTranslations
from string import Formatter
from typing import Any, Literal

from babel import Locale, dates, lists, numbers

from leafwatch.base.credentials import without_credentials
from leafwatch.base.errors import LeafwatchError, translatable
from leafwatch.base.quantities import QUANTITIES, Units
from leafwatch.base.reason import Reason, Value
from leafwatch.base.times import parse_time
from leafwatch.records.alert import Alert
from leafwatch.text.languages import translations_of
from leafwatch.text.sentences import all_sentences

# By metric unit: the US one, its factor and offset, and its decimals.
_US = {
    "°C": ("°F", 1.8, 32, 0),
    "mm": ("in", 1 / 25.4, 0, 2),
    "m/s": ("mph", 2.23694, 0, 0),
    "hPa": ("inHg", 0.02953, 0, 2),
}
_UNITS = {"c": "°C", "mm": "mm", "ms": "m/s", "hpa": "hPa", "kpa": "kPa", "pct": "%", "h": "h"}
_NEAREST_DAYS = {-1: Reason("yesterday"), 0: Reason("today"), 1: Reason("tomorrow")}
_WEEKDAY_WITHIN_DAYS = 5


@dataclass(frozen=True)
class Wording:
    """Without `now`, a method gives a day as its date, for a message that is read later."""

    zone: tzinfo = timezone.utc
    units: Units = "metric"
    language: str = "en"

    @property
    def translations(self) -> NullTranslations:
        return translations_of(self.language)

    def say(self, reasons: Reason | Iterable[Reason | None], now: datetime | None = None) -> str:
        """One reason's sentence, or a paragraph of several. See `text.sentences` for how values show."""
        if not isinstance(reasons, Reason):
            return " ".join(self.say(each, now) for each in reasons if each)
        # A stored reason may be of a plug-in that has been removed since.
        sentence, values = all_sentences().get(reasons.code, reasons.code), reasons.values
        if isinstance(sentence, tuple):
            sentence = self.translations.ngettext(*sentence, values["count"])
        else:
            sentence = self.translations.gettext(sentence)
        return self._filled(sentence, values, now)

    def text(self, english: str, /, **values: Value) -> str:
        """A label or a remark that is shown and never stored. It is written like a reason's sentence."""
        return self._filled(self.translations.gettext(english), values, None)

    def labelled(self, label: str | None, text: str) -> str:
        """The text behind its label, if it has one. French puts a space before the colon."""
        return self.text(translatable("{label}: {text}"), label=label, text=text) if label else text

    def problem(self, error: object) -> str:
        """An error's reason, or else its message, which is translated if the catalogue has it."""
        if isinstance(error, LeafwatchError) and isinstance(error.args[0], Reason):
            return self.say(error.reason)
        return self.translations.gettext(str(error))

    def alert(self, alert: Alert) -> Alert:
        """The alert with its reasons worded. One from an earlier release has only its message."""
        return alert.model_copy(update={"message": self.say(alert.reasons)}) if alert.reasons else alert

    def term(self, name: str) -> str:
        """One of our own names, such as a disease's title, as it stands inside a sentence."""
        term = self.translations.gettext(in_sentence(name)) if name else ""
        return self.continuing(name) if term == in_sentence(name) else term

    def continuing(self, title: str) -> str:
        """The title as it goes on from other words. German nouns keep their capitals."""
        return title if self.language == "de" else in_sentence(title)

    def title(self, name: str) -> str:
        """One of our own names, as it stands alone or begins a sentence."""
        term = self.term(name)
        return term[:1].upper() + term[1:]

    def listed(self, names: Sequence[str], style: Literal["standard", "or"] = "standard") -> str:
        return lists.format_list(names, style, self._locale)

    def number(self, value: float) -> str:
        return numbers.format_decimal(value, locale=self._locale, group_separator=False)

    def unit(self, metric_unit: str) -> str:
        return _US[metric_unit][0] if self._converts(metric_unit) else metric_unit

    def convert(self, value: float, metric_unit: str) -> float:
        if not self._converts(metric_unit):
            return value
        _, factor, offset, _ = _US[metric_unit]
        return value * factor + offset

    def amount(self, value: float, metric_unit: str) -> str:
        """The value with its unit: "13.6 °C" or "56 °F"."""
        decimals = _US[metric_unit][3] if self._converts(metric_unit) else 2 if metric_unit == "kPa" else 1
        rounded = round(self.convert(value, metric_unit), decimals) + 0
        return f"{self.number(rounded)} {self.unit(metric_unit)}".strip()

    def temp(self, temp_c: float) -> str:
        return self.amount(temp_c, "°C")

    def temp_difference(self, difference_c: float) -> str:
        difference = self.convert(difference_c, "°C") - self.convert(0, "°C")
        return f"{self.number(round(difference, 1) + 0)} {self.unit('°C')}"

    def rain(self, rain_mm: float) -> str:
        return self.amount(rain_mm, "mm")

    def reading(self, values: Mapping[str, float]) -> str:
        """A sensor's values, by the names in `QUANTITIES`."""
        return ", ".join(
            self.term(("dry", "wet")[value >= 0.5])
            if name == "leaf_wet_fraction"
            else f"{self.term(QUANTITIES[name].label)} {self.amount(value, QUANTITIES[name].unit)}"
            for name, value in values.items()
        )

    def day(self, time: date) -> str:
        return _format_day(f"{self._month}d", self._local_date(time), self._locale)

    def full_date(self, time: date) -> str:
        return _format_day(f"y{self._month}d", self._local_date(time), self._locale)

    def short(self, time: date, pattern: str) -> str:
        """A part of the date by its Unicode pattern: "EEE" is "Mon", and "MMM" is "Sep"."""
        return dates.format_date(self._local_date(time), pattern, self.language)

    def clock(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        if self.units == "metric" or self.language != "en":
            return f"{local.hour:02}:{local.minute:02}"
        return dates.format_time(local.time(), "h:mm a" if local.minute else "h a", locale="en").lower()

    def near_day(self, time: date, now: datetime | None = None) -> str:
        """The day as "today", "Thursday" or "14 May", whichever is plainest at `now`."""
        ahead = self._days_ahead(time, now)
        if ahead in _NEAREST_DAYS:
            return self.say(_NEAREST_DAYS[ahead])
        if ahead is not None and 0 < ahead <= _WEEKDAY_WITHIN_DAYS:
            return dates.format_date(self._local_date(time), "EEEE", self._locale)
        return self.day(time)

    def moment(self, time: datetime, now: datetime | None = None) -> str:
        """The time as "today at 02:00", "Thursday at 18:00" or "14 May at 06:00"."""
        return self.say(Reason("day-and-clock", day=self.near_day(time, now), clock=self.clock(time)))

    def on_day(self, time: date, now: datetime | None = None) -> str:
        """The day as "today" or "on 14 May"."""
        day = self.near_day(time, now)
        if self._days_ahead(time, now) in _NEAREST_DAYS:
            return day
        return self.say(
            Reason("on-day", day=day) if day == self.day(time) else Reason("on-weekday", weekday=day)
        )

    def on(self, time: datetime, now: datetime | None = None) -> str:
        """The time as "today at 02:00" or "on 14 May at 06:00"."""
        return self.say(Reason("day-and-clock", day=self.on_day(time, now), clock=self.clock(time)))

    def before(self, time: datetime, now: datetime | None = None) -> str:
        """The deadline as "before 18:00 tomorrow" or "before midnight on Thursday"."""
        local = time.astimezone(self.zone)
        if local.hour == local.minute == 0:
            return self.say(Reason("before-midnight", day=time - timedelta(minutes=1)), now)
        return self.say(Reason("before-clock", time=time), now)

    def _filled(self, sentence: str, values: Mapping[str, Any], now: datetime | None) -> str:
        return "".join(
            text + (self._value(name, values[name], form or "", now) if name else "")
            for text, name, form, _ in Formatter().parse(sentence)
        )

    def _value(self, name: str, value: Any, form: str, now: datetime | None) -> str:
        if isinstance(value, Reason) or form == "sentences":
            return self.say(value, now)
        if form == "reading":
            return self.reading(dict(value))
        if form == "amount":
            return self.amount(*value)
        if form == "span":
            return dates.format_timedelta(timedelta(seconds=value), threshold=1.5, locale=self._locale)
        if isinstance(value, list | tuple):
            forms = form.split()
            items = [self._value(name, each, "".join(set(forms) - {"or"}), now) for each in value]
            return self.listed(items, "or" if "or" in forms else "standard")
        if form in ("term", "Term"):
            return self.term(value) if form == "term" else self.title(value)
        if form == "change":
            return self.temp_difference(value)
        if form:
            return self._time(value, form, now)
        if isinstance(value, int | float):
            unit = _UNITS.get(name.rpartition("_")[2]) if "_" in name else None
            return self.amount(value, unit) if unit else self.number(value)
        return without_credentials(str(value))

    def _time(self, value: Any, form: str, now: datetime | None) -> str:
        if isinstance(value, str):  # as it was stored
            value = parse_time(value) if "T" in value else date.fromisoformat(value)
        said: str = getattr(self, form)(value, *[now] * (form not in ("day", "full_date", "clock")))
        return said

    @property
    def _month(self) -> str:
        """Other languages shorten a month with a full stop, which would double at a sentence's end."""
        return "MMM" if self.language == "en" else "MMMM"

    @property
    def _locale(self) -> Locale:
        return _locale(self.language, self.units)

    def _local_date(self, time: date) -> date:
        return time.astimezone(self.zone).date() if isinstance(time, datetime) else time

    def _days_ahead(self, time: date, now: datetime | None) -> int | None:
        return (self._local_date(time) - self._local_date(now)).days if now else None

    def _converts(self, metric_unit: str) -> bool:
        return self.units == "us" and metric_unit in _US


@cache
def _locale(language: str, units: Units) -> Locale:
    """English puts the month first where it measures in inches."""
    return Locale(language, ("US" if units == "us" else "GB") if language == "en" else None)


@lru_cache(64)
def _format_day(skeleton: str, day: date, locale: Locale) -> str:
    return dates.format_skeleton(skeleton, datetime(day.year, day.month, day.day), locale=locale)  # noqa: DTZ001


def listed(names: Sequence[str], last: str = "and") -> str:
    """The names as "a, b and c" in English, for commands and errors."""
    return Wording().listed(names, "or" if last == "or" else "standard")


def in_sentence(title: str) -> str:
    """The title without its first capital, unless the word is all capitals."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]
