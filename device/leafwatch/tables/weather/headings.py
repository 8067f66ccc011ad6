"""Which quantity a column holds: from its heading, or from the user's --column."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from leafwatch.base.errors import InputError, suggest
from leafwatch.tables.weather.units import UNITS, converter, own_unit, read_unit

# "indoors" is as often a weather station's console in the farmhouse as a sensor among the crop.
Place = Literal["outside", "under cover", "indoors", "unsaid"]
# Services call both a running total and each row's own sum "accumulated".
RainForm = Literal["amount", "rate", "total", "accumulated"]


@dataclass(frozen=True)
class Column:
    """`quantity` is a key of `UNITS`, or time, date or ignore. Of two like columns the lower rank is used."""

    name: str
    quantity: str
    unit: str | None = None
    rank: float = 0
    place: Place = "unsaid"
    rain_form: RainForm = "amount"
    span_h: int | None = None  # of a heading such as "Rain 3 h"
    is_guess: bool = False  # the unit only lets reading go on, until the file is refused

    def in_unit(self, unit: str | None) -> "Column":
        """Rain in mm becomes mm/h or mm-total, where the heading says so."""
        suffix = {"amount": "", "rate": "/h"}.get(self.rain_form, "-total")
        return replace(self, unit=unit + suffix if unit and converter(self.quantity, unit + suffix) else unit)


@dataclass(frozen=True)
class _Rule:
    quantity: str
    words: str
    unless: str = "^$"
    unit: str | None = None
    rain_form: RainForm = "amount"


_NOT_THE_MEAN = (
    r"flag|source|\bqc\b|quality|probab|max|\bmin\b|minim|\bhi\b|high|\blow\b|\bstd"
    r"|\bsd\b|\btm[nx]\b|\bt[mn]in\b"
    r"|set ?point|\bsp\b(?! \d)|target|alarm|limit|threshold"
    r"|\bsoll|sollwert|consign|streef|ingesteld|impostat"
)
_NOT_THE_AIR = (
    r"soil|\bsol\b|boden|suolo|suelo|ground|water|wasser|\d ?cm\b|surface|leaf|blatt|blad|feuill"
    r"|fogli|folha|hoja"
    r"|internal|logger|panel|batt|sensor temp|anemo"
    r"|feel|gefuhl|gevoel|ressenti|apparent|chill|index|wet ?bulb|bulbo [hu]|skin|grass|road|\bsea\b"
    r"|feuchttemp|delta|diff|globe|\babs|\bassol|defi[cz]it|\bgr? (m ?3|kg)\b|mixing"
    r"|heating|(?<!with )ventilation|\bpipe\b|substrat"
)
_NOT_AIR_MEAN = f"{_NOT_THE_MEAN}|{_NOT_THE_AIR}"
_OUTDOOR_TEMP = r"(out|auss|buiten)\w* ?temp|temp\w* (out|auss|ext)"
_PLACES: dict[Place, str] = {
    "outside": r"\bout(side|door|temp|hum|\b)|\bauss?en|drauss|buiten|\bext(er|\b)|\bestern",
    "under cover": r"greenh|glassh|green house|tunnel|gewachsh|\bkas(temp|\b)|\bserr[ae]\b|invernad|estufa"
    r"|\bint\b",
    "indoors": r"indoor|inside|innen|interi|intern|^in\b|\bin$",
}
_DEW = r"dew|\bdwpt\b|taupunkt|dauwpunt|rosee|rugiada|rocio|orvalho"
_RAIN = r"rain|precip(?!itable)|pcpn|prcp|regen|niederschlag|neerslag|pluie|pioggia|lluvia|chuva"
_NOT_AN_AMOUNT = r"max|type|temp|flag|probab|chance|cover|durat|dauer|\bduur"
_RUNNING = (
    r"season|year|jahr|jaar|\ban+[ou]|\bannee|month|monat|maand|mens[aiu]|\bmese?\b|\bmois"
    r"|week|woche|hebdo|sema[in]|settiman"
)
_TODAY = r"daily|since (local )?(midn|\d)|today|\bday\b|\btag|\bdag|\bjour|quotid|giorn|diari|\bdia\b"
_HOURLY = r"hour|stund|\buur|\bheure|\bh?ora(ri|ir|\b)|(?<!\d)(0?1 ?(hr?|std)|60 ?min\w*)\b"
_COUNTS = {"three": 3, "six": 6, "twelve": 12}
_HOURS = (
    rf"(?<!\d)0?([2-9]|[1-9]\d|{'|'.join(_COUNTS)}) ?(h\b|hrs?\b|hours?\b|stund|std|uur|heure|h?or[ae]s?\b)"
)
_OF_THE_ROW = r"since (the )?(last|prev)(?!\w* (reset|midn))|interval|\b([1-5]?\d|five|ten|fifteen) ?min"
_ACCUMULATED = rf"^(?!.*({_OF_THE_ROW})).*(cum|since)"
_WETNESS = (
    r"leaf ?(wet|moist|humid)|wetness|\bw[hn]35|nasse|blattfeucht|bladnat|humecta|bagnatura|mojad|molhament"
    r"|umed\w+ (de )?(la )?(hoja|foliar)"
)

# English, German, Dutch, French, Italian, Spanish, Portuguese, and the names of Campbell's Short Cut.
# An earlier rule makes the better column for its quantity.
_RULES = (
    _Rule("leaf_wet_fraction", rf"lwm ?wet|{_WETNESS}", r"source|estimat|level|high|temp|max|dry"),
    _Rule("leaf_wet_fraction", r"wetness level", unit="counts"),
    _Rule("leaf_wet_fraction", r"\blws?( ?mv| ?\d*\b)", _NOT_THE_MEAN),
    _Rule("leaf_temp_c", r"leaf ?temp|blatt ?temp", _NOT_THE_MEAN),
    _Rule("dew_point_c", _DEW, rf"{_NOT_AIR_MEAN}|depress"),
    _Rule("air_temp_c", rf"air ?t|\bt ?air|^at\b|^ta\b|lufttemp|{_OUTDOOR_TEMP}", _NOT_AIR_MEAN),
    _Rule("air_temp_c", r"\btemp(erat[a-z]+|[cf])?\b|^t\b(?! ?\d)|\bt ?2 ?m\b|dry "
                        r"bulb|^tavg\b|(innen|kas|haus)temp", _NOT_AIR_MEAN),
    _Rule("rh_pct", r"\b(air)?rh(\d*|2m)\b|humid|\br?hum\b|relh|feucht|vochtig|umid|humedad",
          rf"{_NOT_AIR_MEAN}|temp|humidex|specific"),
    _Rule("rh_pct", r"^(hr|ur|rv)\b", _NOT_AIR_MEAN),  # HR is also the hour
    _Rule("vapor_pressure_kpa", r"vapou?r press|vap pres|^vp\b", rf"{_NOT_THE_MEAN}|deficit|sat"),
    _Rule("rain_mm", _RAIN,
          rf"{_RUNNING}|{_TODAY}|{_ACCUMULATED}|{_HOURLY}|{_HOURS}|{_NOT_AN_AMOUNT}|rate|intensi|event|24"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})).*({_TODAY})", rf"{_NOT_AN_AMOUNT}|24", rain_form="total"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})).*({_RUNNING})", _NOT_AN_AMOUNT, rain_form="total"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})){_ACCUMULATED}", rf"{_NOT_AN_AMOUNT}|{_HOURLY}|{_HOURS}|24",
          rain_form="accumulated"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})).*(rate|intensi)", _NOT_AN_AMOUNT, rain_form="rate"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})).*({_HOURLY})", rf"{_NOT_AN_AMOUNT}|{_HOURS}", rain_form="rate"),
    _Rule("rain_mm", rf"(?=.*({_RAIN})).*{_HOURS}", _NOT_AN_AMOUNT),
    _Rule("wind_direction_deg", r"wind ?dir|richtung|richting|direction|direzione"
                                r"|direccion|direcao", r"\bsd|std|gust|max|flag"),
    _Rule("wind_ms", r"wind|^ws\b|\bvent[o]?\b|viento",
          rf"{_NOT_THE_MEAN}|gust|\bboe|rafale|raffica|racha|run|chill|vector|dir|richt|rajada"),
    _Rule("solar_wm2", r"solar|^slr|^rs\b|sol rad|^ghi\b|radia[tznc]|stra[h]?l[ui]ng|rayonnement|pyrano",
          rf"{_NOT_THE_MEAN}|\bnet|\buv|\bpar\b|photo|long|reflect|diffus|direct|clear|zenith"),
    _Rule("pressure_hpa", r"press|baro|^bp\b|luftdruck|presion",
          rf"{_NOT_THE_MEAN}|vapo|referen|\brel\b|sea|msl"),
)  # fmt: skip

_SHORT_NAMES = {
    **{quantity.rpartition("_")[0]: quantity for quantity in UNITS},
    "temp": "air_temp_c",
    "temperature": "air_temp_c",
    "humidity": "rh_pct",
    "wetness": "leaf_wetness_pct",
}


def plain_name(heading: str) -> str:
    return "_".join(heading.lower().split())


def heading_words(heading: str) -> str:
    """Lower case, without accents or punctuation."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})", " ", heading)  # as in "OutTemp"
    letters = unicodedata.normalize("NFKD", spaced.casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z0-9]+", letters))


def recognise(name: str, heading: str | None = None, unit_text: str = "") -> Column | None:
    """`heading` is the part of the name that says what the column holds. A unit not given stays None."""
    if plain_name(name) in UNITS and not read_unit(unit_text):
        return Column(name, plain_name(name), own_unit(plain_name(name)))
    label, *asides = re.split(r"[(\[,\])]|(?<=mm) (?:or|ou|oder|o) ", heading or name)
    stated = next(filter(None, map(read_unit, [unit_text, *asides])), None)
    words = heading_words(
        " ".join([label, *(aside for aside in asides if not stated or read_unit(aside) != stated)])
    )
    for rank, rule in enumerate(_RULES, 1):
        if not re.search(rule.words, words) or re.search(rule.unless, words):
            continue
        in_name = [
            read_unit(word)
            for word in reversed(re.split(r"[\s_]+|(?<=[a-z])\.|(?=°)|(?<=AirT)|(?<=Temp)|(?=mV)", label))
        ]
        fitting = (
            unit for unit in ([stated] if stated else in_name) if unit and converter(rule.quantity, unit)
        )
        unit = next(fitting, None)
        if unit or not stated:
            return _refine(Column(name, rule.quantity, unit, rank), rule, words)
    return None


def place_in(words: str) -> Place:
    return next((place for place, signs in _PLACES.items() if re.search(signs, words)), "unsaid")


def _refine(column: Column, rule: _Rule, words: str) -> Column:
    if column.quantity == "rain_mm":
        hours = re.search(_HOURS, words) if rule.rain_form == "amount" else None
        span_h = _COUNTS.get(hours[1]) or int(hours[1]) if hours else None
        return replace(column, rain_form=rule.rain_form, span_h=span_h).in_unit(column.unit)
    if (
        column.quantity == "leaf_wet_fraction"
        and column.unit == "%"
        and not re.search("time|dur|dauer", words)
    ):
        return replace(column, quantity="leaf_wetness_pct")
    return replace(column, unit=column.unit or rule.unit, place=place_in(words))


def parse_column(text: str) -> Column:
    """NAME=QUANTITY:UNIT, as `--column` takes it. A name may hold any sign, since loggers' names do."""
    match = re.fullmatch(r"(.+)=\s*([A-Za-z]\w*)\s*(?::(.*))?", text, re.DOTALL)
    if not match:
        raise InputError(f'--column "{text}": write NAME=QUANTITY:UNIT, such as "Temp=air_temp_c:F"')
    name, typed, unit_text = match[1].strip(), match[2].lower(), (match[3] or "").strip()
    if typed in ("time", "date", "ignore"):
        if unit_text.lower() not in ("", "start", "end"):
            raise InputError(f'--column "{text}": a time marks the start or the end of its row; give one')
        return Column(name, typed, unit_text.lower() or None)
    quantity = _SHORT_NAMES.get(typed, typed)
    if quantity not in UNITS:
        raise InputError(f'--column "{text}": unknown quantity; {suggest(typed, [*UNITS, "time", "ignore"])}')
    unit = read_unit(unit_text) if unit_text else own_unit(quantity)
    if quantity == "leaf_wetness_pct" and unit != "%":
        quantity = "leaf_wet_fraction"
    if not unit or not converter(quantity, unit):
        raise InputError(f'--column "{text}": {quantity} comes in {", ".join(UNITS[quantity])}; give one')
    return Column(name, quantity, unit)
