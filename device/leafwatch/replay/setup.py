"""From a user's choices to a finished replay. The command and the Python interface both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timezone
from typing import TYPE_CHECKING, Any

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import find_crop
from leafwatch.agronomy.settings import CropSettings, disease_named, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.quantities import Units
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Cultivation
from leafwatch.inference.wetness.model import load_estimator
from leafwatch.notices.settings import NoticeSettings
from leafwatch.replay.inputs import DiaryTables, read_diaries, read_forecasts
from leafwatch.replay.lines import blind_spots
from leafwatch.replay.run import BlockReplay, Replay, replay_blocks
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source
from leafwatch.tables.weather import WeatherRecord
from leafwatch.text.languages import Language
from leafwatch.text.wording import Wording

if TYPE_CHECKING:
    from leafwatch.config.root import Config


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What is given here overrules `config`. With no disease, crop or configuration, every model runs."""

    diseases: Sequence[str] = ()
    crops: Sequence[str] = ()
    setting: Cultivation | None = None
    config: "Config | None" = None
    block: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    units: Units | None = None
    language: Language | None = None
    wetness_model: str | None = None
    estimate_wetness: bool = False
    sprays: Source | None = None
    stages: Source | None = None
    scouting: Source | None = None
    forecast: Source | None = None
    follow: bool = False
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class _Block:
    site: Site
    wetness_model: str | None = None
    notes: Sequence[Reason | str] = ()


def weather_setting(choices: Choices) -> Cultivation | None:
    """For the weather reader. None where no setting is given, or the blocks differ in theirs."""
    if choices.setting or choices.config is None:
        return choices.setting
    settings = {each.site.setting for each in _named(_configured(choices.config), choices.block)}
    return settings.pop() if len(settings) == 1 else None


def replay_weather(record: WeatherRecord, choices: Choices) -> Replay:
    """Every block gets the same weather."""
    every = [_overruled(block, record, choices) for block in _configured(choices.config)]
    chosen, sites, order = _named(every, choices.block), [each.site for each in every], choices.date_order
    notes = [str(note) for block in chosen for note in block.notes]
    tables = DiaryTables(choices.sprays, choices.stages, choices.scouting)
    diaries = read_diaries(tables, sites, order, notes)
    forecasts = () if choices.forecast is None else read_forecasts(choices.forecast, record.zone, order)
    hours = record.hours()
    if choices.estimate_wetness:
        hours = [replace(hour, leaf_wet_fraction=None) for hour in hours]
    blocks = [
        BlockReplay(
            each.site,
            load_estimator(each.wetness_model, each.site.setting),
            hours,
            record.samples(),
            diaries[each.site.block],
            forecasts,
        )
        for each in chosen
    ]
    config = choices.config
    usual = config.words if config else Wording()
    words = Wording(record.zone, choices.units or usual.units, choices.language or usual.language)
    settings = config.notices if config else NoticeSettings()
    replay = replay_blocks(blocks, len(hours), words, choices.follow, settings)
    return replace(replay, notes=list(dict.fromkeys([*notes, *blind_spots(replay)])))


def _configured(config: "Config | None") -> list[_Block]:
    if config is None:
        return [_Block(Site("replay", None, timezone.utc, "field", []))]
    return [
        _Block(each.site, each.wetness_model and config.model_in_service(each.wetness_model), each.notes)
        for each in config.all_blocks
    ]


def _overruled(block: _Block, record: WeatherRecord, choices: Choices) -> _Block:
    given: dict[str, Any] = {name: getattr(choices, name) for name in ("setting", "latitude", "longitude")}
    site = replace(
        block.site, zone=record.zone, **{name: each for name, each in given.items() if each is not None}
    )
    diseases, crops, notes = site.diseases, site.crops, block.notes
    if choices.diseases or choices.crops:
        named = {each.name: each for each in (disease_named(name, diseases) for name in choices.diseases)}
        own_crops = {crop.name: crop for crop in crops}
        crops = [own_crops.get(name) or CropSettings(name=name) for name in map(find_crop, choices.crops)]
        diseases, notes = select_diseases(list(named.values()), crops, site.setting)
    elif choices.config is None:
        diseases = [disease_named(name) for name in known_diseases()]
        notes = ["Running every model; choose among them with --disease or --crop."]
    elif site.setting != block.site.setting:
        own = [each for each in diseases if each in choices.config.diseases]
        diseases, notes = select_diseases(own, crops, site.setting)
    return _Block(
        replace(site, diseases=diseases, crops=crops), choices.wetness_model or block.wetness_model, notes
    )


def _named(blocks: list[_Block], name: str | None) -> list[_Block]:
    if name is None:
        return blocks
    if named := [each for each in blocks if (each.site.block or "").casefold() == name.casefold()]:
        return named
    names = [each.site.block for each in blocks if each.site.block]
    cure = suggest(name, names) if names else "give a configuration that has [[blocks]]"
    raise InputError(f'there is no block "{name}"; {cure}')
