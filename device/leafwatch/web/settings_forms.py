"""A form for each table of the settings. Types, limits, defaults and checks all come from its model."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, get_args
from zoneinfo import available_timezones

from pydantic import TypeAdapter, ValidationError
from werkzeug.datastructures import MultiDict

from leafwatch.agronomy.catalog import default_name, known_diseases
from leafwatch.agronomy.crops import crop_name
from leafwatch.agronomy.settings import DayOfYear, crop_models
from leafwatch.base.credentials import without_credentials
from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings, problem_of
from leafwatch.config.root import Config
from leafwatch.node.logbook import NO_DISEASE
from leafwatch.node.settings_file import Table
from leafwatch.sources.cameras.settings import Camera
from leafwatch.sources.network.profile import NetworkProfile
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.sensor import Sensor
from leafwatch.sources.serial.profile import Profile
from leafwatch.sources.source import settings_class

# The keys that a form shows first, and those under "More". The page can set no other.
SECTIONS = {
    "node": ("setting latitude longitude timezone language units", "heated id photo_quota_mb"),
    "blocks": ("name setting", "heated"),
    "crops": (
        "block cultivar expected_harvest",
        "resistance last_year skip area_ha parcel season_start season_end",
    ),
    "products": (
        "name diseases protects_days curative_hours",
        "washed_off_by_mm group max_uses harvest_interval_days reentry_hours authorisation dose",
    ),
    "sensors": ("name block profile port address topic", "baud every_s wet_threshold"),
    "cameras": ("name block url username password model", "daylight every_s"),
    "weather_forecast": ("contact", "service api_key altitude_m"),
    "notify": ("url", "name"),
    "notices": ("quiet_from quiet_until wake_for_condensation wake_for_faults", ""),
    "climate": ("max_rh_pct humid_hours min_deficit_kpa", ""),
    "mqtt": ("host username password", "port tls home_assistant"),
}
# A stored secret stays only as long as these do, since they say where it is sent.
_ADDRESS_KEYS = {"url", "host", "port", "tls", "service"}
_DAYS = ("expected_harvest", "season_start", "season_end")
# A map app copies both numbers as one text.
_PLACE = re.compile(r"([-−]?\d+[.,]\d+)[,;\s]+([-−]?\d+[.,]\d+)")
_LIMITS = {
    "greater_than": "field-above",
    "greater_than_equal": "field-at-least",
    "less_than_equal": "field-at-most",
    "string_too_long": "field-too-long",
}

Problems = dict[str, Reason]  # by key; "" is the whole form


@dataclass(frozen=True)
class Field:
    key: str
    kind: str  # text, number, secret, date, choice or several
    values: list[str]  # as they are shown; a secret has none
    is_first: bool
    is_required: bool
    is_stored: bool
    default: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)  # the template words those without a label
    disease: tuple[str, str] | None = None  # its name and title, for a key with a value for each

    @property
    def name(self) -> str:
        return f"{self.key}.{self.disease[0]}" if self.disease else self.key


class Form:
    """`choices` are by key, and take the place of those that the form finds itself."""

    def __init__(
        self, config: Config, section: str, table: Table, year: int, **choices: Mapping[str, str]
    ) -> None:
        self._config, self._table, self._year = config, table, year
        self._model = _model_of(section, table)
        self._choices = self._usual_choices(section) | choices
        first, more = (keys.split() for keys in SECTIONS[section])
        keys = [
            key for key in first + more if key in self._model.model_fields and self._choices.get(key) != {}
        ]
        self.fields = [each for key in keys for each in self._fields(key, key in first)]

    def read(self, typed: MultiDict[str, str]) -> tuple[Table, Problems]:
        """Only what was changed, so that every other line of the file stays as it is."""
        changes: Table = {}
        problems: Problems = {}
        if pair := _PLACE.fullmatch(typed.get("latitude", "").strip("() ")):
            typed = typed.copy()
            typed["latitude"], typed["longitude"] = pair.groups()
        for each in self.fields:
            values = [
                text if each.key == "password" else text.strip()
                for text in typed.getlist(each.name)
                if text.strip()
            ]
            if each.is_required and not (values or (each.kind == "secret" and each.is_stored)):
                problems[each.key] = Reason("field-needed")
            elif sorted(values) != sorted(each.values) or f"{each.key}.forget" in typed:
                try:
                    value = self._value(each, values) if values else None
                except InputError as error:
                    problems[each.key] = error.reason
                    continue
                if each.disease:
                    pairs = (changes.get(each.key, self._table.get(each.key)) or {}) | {
                        each.disease[0]: value
                    }
                    value = {name: one for name, one in pairs.items() if one} or None
                changes[each.key] = value
        if changes.keys() & _ADDRESS_KEYS:
            kept = (each.key for each in self.fields if each.kind == "secret" and each.is_stored)
            problems |= {key: Reason("field-secret-again") for key in kept if key not in changes}
        return changes, problems

    def explain(self, error: ValidationError, place: tuple[str | int, ...]) -> Problems:
        """`place` leads to the form's table among all the settings."""
        problems = {}
        for each in error.errors():
            is_own, key = each["loc"][: len(place)] == place, str((*each["loc"], "", "", "")[len(place)])
            cause = each.get("ctx", {}).get("error") or problem_of(each)
            problem = InputError(self._config.words.problem(cause)).reason
            if each["type"] in _LIMITS:
                problem = Reason(_LIMITS[each["type"]], limit=next(iter(each["ctx"].values())))
            elif each["type"] in ("int_parsing", "int_from_float"):
                problem = Reason("field-whole-number")
            if each["loc"] and not is_own:
                problem = Reason("settings-wrong-elsewhere", section=str(each["loc"][0]), cause=problem)
            problems[key if is_own and any(key == one.key for one in self.fields) else ""] = problem
        return problems

    def _fields(self, key: str, is_first: bool) -> Iterator[Field]:
        info, value = self._model.model_fields[key], self._table.get(key)
        schema = TypeAdapter[Any](info.annotation or str).json_schema()
        schema = schema.get("anyOf", [schema])[0]
        options = ["true", "false"] if schema["type"] == "boolean" else schema.get("enum", [])
        choices = self._choices.get(key) or dict.fromkeys(map(str, options), "")
        kind = "secret" if schema.get("format") == "password" else "date" if key in _DAYS else "text"
        if choices:
            kind = "several" if schema["type"] == "array" else "choice"
        elif schema["type"] in ("number", "integer") and key != "address":
            kind = "number"
        is_required = info.is_required() or self._is_needed(key)
        default = None if is_required else info.get_default(call_default_factory=True)
        plain = Field(key, kind, [], is_first, is_required, value is not None, choices=choices)
        plain = replace(plain, default="".join(self._shown(plain, default)))
        if schema["type"] != "object":
            yield plain if kind == "secret" else self._filled(plain, value)
            return
        each_of = replace(
            plain, kind="choice", choices=dict.fromkeys(schema["additionalProperties"]["enum"], "")
        )
        given = value if isinstance(value, dict) else {}
        for name, title in ({name: name for name in given} | dict(choices)).items():
            yield self._filled(replace(each_of, disease=(name, title)), given.get(name))

    def _is_needed(self, key: str) -> bool:
        """The checks of the whole file would ask for these, in the file's own words."""
        in_one_place = issubclass(self._model, Sensor | Camera)
        return (key == "block" and in_one_place) or (key == "setting" and "id" in self._model.model_fields)

    def _filled(self, empty: Field, value: Any) -> Field:
        """A value that was typed into the file is always among the choices."""
        spelling = {choice.casefold(): choice for choice in empty.choices}
        values = [spelling.get(each.casefold(), each) for each in self._shown(empty, value)]
        others = {each: each for each in values if empty.choices and each not in empty.choices}
        return replace(empty, values=values, choices={**empty.choices, **others})

    def _shown(self, of: Field, value: Any) -> list[str]:
        words = self._config.words
        if value == [] and of.key == "diseases":
            return [NO_DISEASE]
        if value is None or value in ("", (), [], {}):
            return []
        if isinstance(value, list):
            return list(map(str, value)) if of.kind == "several" else [" + ".join(map(str, value))]
        if of.kind == "number" and isinstance(value, int | float):
            text = f"{round(words.convert(value, _unit(of.key)), 2 if _unit(of.key) else 8):.12g}"
            return [text.replace(".", words.number(0.5)[1])]
        if of.kind == "date":
            with suppress(ValidationError):
                day = TypeAdapter(DayOfYear).validate_python(value)
                return [f"{2000 if day == '02-29' else self._year}-{day}"]
        return [str(value).lower() if isinstance(value, bool) else without_credentials(str(value)).strip()]

    def _value(self, of: Field, values: list[str]) -> Any:
        if of.choices and not set(values) <= of.choices.keys():
            raise InputError(Reason("field-choose"))
        if of.kind == "several":
            return [each for each in values if (of.key, each) != ("diseases", NO_DISEASE)]
        text = values[0]
        if of.kind == "number" or (of.key == "address" and text.isdecimal()):
            return self._number(of.key, text)
        if of.kind == "date":
            return re.sub(r"^\d{4}-", "", text)
        return text == "true" if "true" in of.choices else text

    def _number(self, key: str, text: str) -> float:
        plain = text.replace(",", ".").replace("−", "-")
        if not re.fullmatch(r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)", plain):
            raise InputError(Reason("field-no-number", text=text))
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", plain):
            info = self._model.model_fields[key]
            if all(1000 * float(plain) <= getattr(each, "le", float("inf")) for each in info.metadata):
                raise InputError(Reason("field-either-way", text=text, whole=plain.replace(".", "")))
        number = round(float(plain) / self._config.words.convert(1, _unit(key)), 2 if _unit(key) else 8)
        return int(number) if number.is_integer() else number

    def _usual_choices(self, section: str) -> dict[str, Mapping[str, str]]:
        """A key with no choices is left out of the form."""
        config, title = self._config, self._config.words.title
        crop = crop_name(str(self._table.get("name"))) if section == "crops" else None
        models = (
            [name for place in ("field", "greenhouse") for name in crop_models(crop, place)] if crop else []
        )
        of_crop = {default_name(name): title(known_diseases()[name].title) for name in models}
        profiles = (
            (NetworkProfile if self._model is NetworkSensor else Profile).by_name
            if section == "sensors"
            else dict
        )
        return {
            "block": {each.name: each.name for each in config.blocks} if config.blocks[1:] else {},
            "timezone": {name: name for name in sorted(available_timezones())} if section == "node" else {},
            "diseases": {each.name: title(each.title) for each in config.watched} | {NO_DISEASE: ""},
            "profile": {
                name: config.words.text(each.title) for name, each in profiles().items() if each.values
            },
            **dict.fromkeys(("resistance", "last_year", "skip"), of_crop),
        }


def _unit(key: str) -> str:
    return "mm" if key.endswith("_mm") else ""


def _model_of(section: str, table: Table) -> type[Settings]:
    if section == "cameras":
        return settings_class(table.get("type"), Camera)
    if section == "sensors":
        is_network = table.keys() & {"topic", "listen"} or table.get("profile") in NetworkProfile.shipped()
        return settings_class(table.get("type", "network" if is_network else "serial"), Sensor)  # type: ignore[type-abstract]
    annotation: Any = Config.model_fields[section].annotation
    model: type[Settings] = (*get_args(annotation), annotation)[0]
    return model
