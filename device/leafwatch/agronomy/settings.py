"""The [[diseases]] and [[crops]] of a configuration, and the diseases that they select."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, field_validator, model_validator

from leafwatch.agronomy.catalog import (
    MODELS,
    OWN_MODEL,
    default_name,
    disease_of,
    find_model,
    known_diseases,
    model_name,
    model_taking,
)
from leafwatch.agronomy.crops import GROWING, crop_name, find_crop, find_stage, known_crops, plain_spelling
from leafwatch.agronomy.infection.machine import Parameters
from leafwatch.base.errors import InputError, translatable
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Cultivation, InBlocks, Name, plain_keys, problem_of
from leafwatch.records.diary import LastYear, Resistance
from leafwatch.records.stage import Stage

CONDENSATION = "condensation"
_OWN_MODEL_HELP = '"magarey" takes your own numbers: give it a name and parameters in [[diseases]]'
_LEAP_YEAR = 2000


def _month_and_day(typed: object) -> str:
    """The day as MM-DD, which sorts as the calendar does."""
    if isinstance(typed, date):
        return f"{typed:%m-%d}"
    text = re.sub(r"^\d{4}-", "", str(typed).strip())
    for spelling in ("%m-%d", "%d %B", "%d %b", "%B %d", "%b %d"):
        with suppress(ValueError):
            return f"{datetime.strptime(f'{_LEAP_YEAR} {text}', f'%Y {spelling}'):%m-%d}"  # noqa: DTZ007
    raise ValueError(
        f'"{typed}" is no clear day of the year; write it as "15 March", or month first as "03-15"'
    )


DayOfYear = Annotated[str, BeforeValidator(_month_and_day)]


class SeasonSettings(InBlocks):
    """The part of each year in which a disease is watched."""

    season_start: DayOfYear | None = Field(
        None, description='The first day watched each year, such as "15 March". Sums start afresh on it.'
    )
    season_end: DayOfYear | None = Field(
        None, description="The last day watched. It may come before the start, for a season over New Year."
    )

    @model_validator(mode="after")
    def _end_has_a_start(self) -> "SeasonSettings":
        if self.season_end and not self.season_start:
            raise ValueError(translatable("season_end needs a season_start; add it"))
        return self

    def season_year(self, day: date, default_start: str = "01-01") -> int | None:
        """The year in which the season of `day` began, or None out of season."""
        start, end, today = (
            self.season_start or default_start,
            self.season_end,
            f"{day.month:02}-{day.day:02}",
        )
        if end and not (start <= today <= end if start <= end else today >= start or today <= end):
            return None
        return day.year if today >= start else day.year - 1

    @property
    def season_dates(self) -> list[date]:
        """The first day watched and the last, as far as they are set. Their year means nothing."""
        days = (self.season_start, self.season_end)
        return [date.fromisoformat(f"{_LEAP_YEAR}-{day}") for day in days if day]


class DiseaseSettings(SeasonSettings):
    model: str = Field(description='One of `leafwatch diseases`, or "magarey" with your own parameters.')
    name: Name = Field(
        "",
        description="Its name in topics and alerts; by default, the model's. It replaces a crop's disease "
        "of that name.",
    )
    incubation_days: tuple[float, float] = Field(
        (3, 21), description="Fewest and most days from infection to symptoms; by default, the model's."
    )
    symptom_labels: list[str] = Field(
        [], description="Leaf-model classes that show it; by default, the model's."
    )
    crops: tuple[Annotated[str, AfterValidator(find_crop)], ...] = Field(
        (), description="The crops whose growth stages it follows; by default, the model's or the block's."
    )
    stages: tuple[Annotated[Stage, BeforeValidator(lambda typed: find_stage(str(typed)))], ...] = Field(
        GROWING,
        min_length=1,
        description="The growth stages in which it is watched; by default, the model's.",
    )
    parameters: dict[str, Any] = Field(
        {},
        description='Replaces any that `leafwatch diseases NAME` shows, as in { blight_nearby = "active" }.',
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_catalog(cls, table: Any) -> Any:
        table = plain_keys(table) if isinstance(table, dict) else table
        if not isinstance(table, dict) or not isinstance(table.get("model"), str):
            return table
        table |= {key: [table[key]] for key in ("crops", "stages") if isinstance(table.get(key), str)}
        model = find_model(table["model"])
        if model != OWN_MODEL:
            if isinstance(table.get("parameters"), dict):
                model = model_taking(model, plain_keys(table["parameters"]))
            disease = known_diseases()[model]
            defaults = disease.model_dump(include={"incubation_days", "symptom_labels"})
            if not disease.borrowed_for:
                defaults["crops"] = disease.crops[:1]
            # Dates that are given for the disease itself say all about when to watch it.
            if not table.get("season_start"):
                crops = table.get("crops")
                names = (
                    [str(crop_name(str(each))) for each in crops] if isinstance(crops, list | tuple) else []
                )
                defaults["stages"] = disease.on_crops(names).stages
            return defaults | {"name": default_name(model)} | table | {"model": model}
        if misplaced := sorted(table.keys() & MODELS.load(OWN_MODEL).model_fields):
            raise ValueError(f"put {', '.join(misplaced)} under a line [diseases.parameters]")
        if "name" not in table:
            raise ValueError(_OWN_MODEL_HELP)
        return {"symptom_labels": [str(table["name"])]} | table | {"model": model}

    @field_validator("incubation_days")
    @classmethod
    def _fewest_first(cls, days: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= days[0] <= days[1]:
            raise ValueError("give the fewest days and then the most, such as [9, 17]")
        return days

    @model_validator(mode="after")
    def _parameters_fit_the_method(self) -> "DiseaseSettings":
        try:
            self.rules  # noqa: B018
        except ValidationError as error:
            problems = (": ".join([*map(str, each["loc"]), problem_of(each)]) for each in error.errors())
            raise ValueError(f"in parameters, {'; '.join(problems)}") from None
        return self

    @cached_property
    def rules(self) -> Parameters:
        published = {"method": OWN_MODEL}
        if self.model != OWN_MODEL:
            published = known_diseases()[self.model].on_crops(self.crops).parameters
        return MODELS.load(published["method"]).model_validate(published | plain_keys(self.parameters))

    @property
    def needs(self) -> tuple[str, ...]:
        """The fields of an hour without which its risk is unknown."""
        return self.rules.needs

    @property
    def is_bacterial(self) -> bool:
        return self.model != OWN_MODEL and known_diseases()[self.model].is_bacterial

    @property
    def may_order(self) -> Literal["spray", "scout"]:
        return "spray" if self.model == OWN_MODEL else known_diseases()[self.model].may_order

    @property
    def how_to_scout(self) -> list[Reason]:
        if self.model == OWN_MODEL:
            return []
        return [Reason(code) for code in known_diseases()[self.model].on_crops(self.crops).how_to_scout]

    def is_named(self, typed: str) -> bool:
        """Whether a user means this disease, by its own name or by that of any model of it."""
        model = model_name(typed)
        is_same = model is not None and disease_of(model) == disease_of(self.model)
        return is_same or plain_spelling(typed) == plain_spelling(self.name)

    @property
    def title(self) -> str:
        if self.model == OWN_MODEL:
            return self.name
        title = known_diseases()[self.model].title
        return title if self.name == default_name(self.model) else f"{title} ({self.name})"


_AnyCase = BeforeValidator(lambda typed: str(typed).strip().lower())


class CropSettings(SeasonSettings):
    name: Annotated[str, AfterValidator(find_crop)] = Field(
        description="One of the crops that `leafwatch diseases` lists."
    )
    skip: list[Annotated[str, AfterValidator(find_model)]] = Field(
        [], description="Its diseases not to watch."
    )
    cultivar: str | None = Field(None, max_length=100, description="Any text, for the record.")
    area_ha: float | None = Field(None, gt=0, description="The area that a spray treats, for the record.")
    parcel: str | None = Field(
        None, max_length=100, description="The parcel's or house's official number, for the record."
    )
    resistance: dict[str, Annotated[Resistance, _AnyCase]] = Field(
        {},
        description='The cultivar\'s, as in { apple-scab = "resistant" }: susceptible (the default), '
        "moderate or resistant.",
    )
    last_year: dict[str, Annotated[LastYear, _AnyCase]] = Field(
        {},
        description='Last year\'s disease here, as in { fire-blight = "none" }: none, some (the default) '
        "or much.",
    )
    expected_harvest: DayOfYear | None = Field(
        None, description='When picking should begin, such as "20 September". Harvest intervals count to it.'
    )


def disease_named(name: str, configured: Sequence[DiseaseSettings] = ()) -> DiseaseSettings:
    """The disease that a user means on the command line: a configured one first, else the catalog's."""
    for disease in configured:
        if plain_spelling(disease.name) in (plain_spelling(name), model_name(name)):
            return disease
    if find_model(name) == OWN_MODEL:
        raise InputError(_OWN_MODEL_HELP)
    return DiseaseSettings(model=name)


def select_diseases(
    diseases: Sequence[DiseaseSettings], crops: Sequence[CropSettings], setting: Cultivation | None
) -> tuple[list[DiseaseSettings], list[Reason]]:
    """The diseases to watch, and what a grower should know about that choice.

    A [[diseases]] entry takes the place of the one that a crop would select under the same name.
    """
    named: dict[str, DiseaseSettings] = {}
    for disease in diseases:
        if disease.name in named or disease.name == CONDENSATION:
            raise InputError(f'the name "{disease.name}" is taken; give each of [[diseases]] its own `name`')
        named[disease.name] = disease
    notes: list[Reason] = []
    hosts: dict[str, list[CropSettings]] = {}
    for crop in crops:
        models = crop_models(crop.name, setting, crop.skip)
        notes += _crop_notes(crop.name, models, setting)
        for model in models:
            hosts.setdefault(model, []).append(crop)
    selected = {model: _disease_of(model, its_crops) for model, its_crops in hosts.items()}
    for name, disease in named.items():
        if own := selected.get(disease.model) or selected.get(disease_of(disease.model)):
            named[name] = _following(disease, own.crops)
    watched = list((selected | named).values())
    return watched, notes + [note for disease in watched for note in _disease_notes(disease, setting)]


def _following(disease: DiseaseSettings, crops: Sequence[str]) -> DiseaseSettings:
    """The disease on these crops, unless it names its own."""
    defaults = DiseaseSettings(model=disease.model).model_dump()
    own = {key: value for key, value in disease.model_dump().items() if value != defaults[key]}
    return DiseaseSettings.model_validate({"model": disease.model, "crops": crops} | own)


def _disease_of(model: str, crops: Sequence[CropSettings]) -> DiseaseSettings:
    disease = DiseaseSettings(model=model, crops=tuple(dict.fromkeys(crop.name for crop in crops)))
    (start, end), *others = {(crop.season_start, crop.season_end) for crop in crops}
    # Of two crops with different dates, neither may go unwatched.
    return disease if others else disease.model_copy(update={"season_start": start, "season_end": end})


def crop_models(crop: str, setting: Cultivation | None, skip: Sequence[str] = ()) -> list[str]:
    """Another model of a disease is watched only where the usual one is skipped, and it is not."""
    skipped = set(map(default_name, skip))
    return [
        name
        for name, disease in known_diseases().items()
        if crop in disease.crops + disease.borrowed_for
        and not (disease.field_only if setting == "greenhouse" else disease.greenhouse_only)
        and default_name(name) not in skipped
        and disease.other_model_of in (None, *skipped)
    ]


def _crop_notes(crop: str, models: Sequence[str], setting: Cultivation | None) -> list[Reason]:
    diseases = [known_diseases()[model] for model in models]
    notes = [
        Reason(
            "watching" if diseases else "watching-none", crop=crop, diseases=[each.title for each in diseases]
        )
    ]
    for disease in (each for each in diseases if crop in each.borrowed_for):
        origins = [each for each in disease.crops if each not in disease.on] or ["another crop"]
        notes.append(Reason("model-borrowed", crop=crop, disease=disease.title, origins=origins))
    only_under_cover = set(crop_models(crop, "greenhouse")).difference(crop_models(crop, setting))
    titles = sorted(known_diseases()[model].title for model in only_under_cover)
    if uncovered := [*titles, *known_crops()[crop].not_covered]:
        notes.append(Reason("not-covered", crop=crop, diseases=uncovered))
    return notes


def _disease_notes(disease: DiseaseSettings, setting: Cultivation | None) -> list[Reason]:
    notes, title, dates = [], disease.title, disease.season_dates
    if dates:
        notes.append(
            Reason(
                "watched-between" if dates[1:] else "watched-afresh",
                disease=title,
                first=dates[0],
                last=dates[-1],
            )
        )
    elif disease.rules.accumulates and not disease.crops:
        notes.append(Reason("sum-needs-crop", disease=title))
    elif disease.rules.accumulates and all(known_crops()[crop].habit == "annual" for crop in disease.crops):
        notes.append(Reason("sum-needs-planting", disease=title))
    if setting == "greenhouse" and disease.model != OWN_MODEL and known_diseases()[disease.model].field_only:
        notes.append(Reason("made-for-the-open", disease=title))
    return notes
