"""The season's record: each spray with the fields of EU Regulation 2023/564, and each infection's cover."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.crops import crop_stages
from leafwatch.agronomy.place import last_midwinter
from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.product_book import limits_broken
from leafwatch.agronomy.season import Season
from leafwatch.agronomy.site import Site
from leafwatch.base.errors import translatable
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.records.diary import Count, Diary, Spray, StageEntry, Traits
from leafwatch.records.infection import Infection
from leafwatch.store.blocks import blocks_with_records
from leafwatch.store.entries import Filed, read_diary
from leafwatch.store.export import Rows, tables
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from leafwatch.text.wording import Wording

# The first six are the columns that `replay --sprays` reads.
SPRAY_COLUMNS = [
    *("time", "disease", "protects_days", "product", "block", "crop", "type_of_use", "authorisation", "dose"),
    *("parcel", "area_ha", "area_m2", "eppo_code", "cultivar", "bbch", "frac_group", "harvest_interval_days"),
    *("reentry_hours", "warnings"),
]
INFECTION_COLUMNS = [
    *("time", "block", "disease", "grade", "kind", "wet_hours", "mean_temp_c", "rain_mm", "cover", "sprayed"),
    "product",
]
EPPO_CODES = {
    "apple": "MABSD",
    "basil": "OCIBA",
    "cucumber": "CUMSA",
    "grape": "VITVI",
    "lettuce": "LACSA",
    "melon": "CUMME",
    "olive": "OLVEU",
    "onion": "ALLCE",
    "pear": "PYUCO",
    "pepper": "CPSAN",
    "potato": "SOLTU",
    "rice": "ORYSA",
    "squash": "CUUPE",
    "strawberry": "FRAAN",
    "tomato": "LYPES",
}

Row = dict[str, Any]


class BlockDiary(NamedTuple):
    site: Site
    diary: Diary


def diaries(config: Config, store: Store) -> dict[str | None, BlockDiary]:
    """By block. One that has left the settings keeps its sprays, for the law asks for three years of them."""
    sites = {site.block: site for site in config.sites}
    for name in blocks_with_records(store, list(sites), only_sprays=True):
        sites.setdefault(name, replace(config.sites[0], block=name, diseases=(), crops=()))
    return {name: BlockDiary(site, read_diary(store, site)) for name, site in sites.items()}


def warnings(book: BlockDiary, spray: Spray) -> list[Reason]:
    """The limits that a stored spray broke, by the numbers of its day."""
    own = next((each for each in book.diary.sprays if each.id == spray.id), spray)
    return limits_broken(book.site, book.diary, own.product, own.time, own.crop)


def spray_rows(books: Mapping[str | None, BlockDiary], words: Wording, year: int | None = None) -> list[Row]:
    """Oldest first."""
    sprays = sorted(
        ((each, book) for book in books.values() for each in book.diary.sprays), key=lambda pair: pair[0].time
    )
    return [
        _spray_row(spray, book, words)
        for spray, book in sprays
        if year in (None, spray.time.astimezone(words.zone).year)
    ]


def _spray_row(spray: Spray, book: BlockDiary, words: Wording) -> Row:
    site, product = book.site, spray.product
    watched = (crop for each in site.diseases for crop in each.crops)
    crops = (
        [spray.crop] if spray.crop else list(dict.fromkeys([*watched] or book.diary.traits_at(spray.time)))
    )

    def of_crops(name: str) -> list[Any]:
        return [_trait(book.diary.traits, crop, name, spray.time) for crop in crops]

    area_ha = sum(areas) if (areas := of_crops("area_ha")) and all(areas) else None
    values = (
        spray.time.isoformat(),
        "; ".join(spray.diseases) or "none",
        product.protects_days,
        product.name,
        site.block,
        "; ".join(crops),
        "closed space" if spray.in_greenhouse else "surface",
        product.authorisation,
        product.dose,
        "; ".join(dict.fromkeys(filter(None, of_crops("parcel")))),
        area_ha and round(area_ha, 6),
        round(area_ha * 10_000) if area_ha and spray.in_greenhouse else None,
        "; ".join(EPPO_CODES.get(crop, "") for crop in crops),
        "; ".join(filter(None, of_crops("cultivar"))),
        spray.bbch,
        " + ".join(product.groups),
        product.harvest_interval_days,
        product.reentry_hours,
        words.say(warnings(book, spray)),
    )
    return dict(zip(SPRAY_COLUMNS, values, strict=True))


def _trait(traits: Sequence[Traits], crop: str, name: str, time: datetime) -> Any:
    """As it was at `time`, or else as it was first given after that."""
    own = [each for each in traits if each.crop == crop]
    from_then_on = own[max(sum(each.time <= time for each in own) - 1, 0) :]
    return next(filter(None, (getattr(each, name) for each in from_then_on)), None)


def infection_rows(
    books: Mapping[str | None, BlockDiary],
    seasons: Mapping[str | None, Season],
    store: Store,
    year: int,
    now: datetime,
) -> list[Row]:
    """Oldest first. `seasons` are those of the running blocks, which reach back beyond the last midwinter."""
    rows = []
    for book in (each for each in books.values() if each.site.diseases):
        site = book.site
        is_present = last_midwinter(site, now.date()) == last_midwinter(site, date(year, 1, 1))
        if is_present and site.block in seasons:
            infections = seasons[site.block].infections
        else:
            infections = _past_infections(book, store, year, now)
        rows += [each for each in infections if each.time.astimezone(site.zone).year == year]
    return [each.model_dump(mode="json") for each in sorted(rows, key=lambda each: each.time)]


def _past_infections(book: BlockDiary, store: Store, year: int, now: datetime) -> Sequence[Infection]:
    """The models begin in the autumn before, since buds need a winter's chilling."""
    site, block = book.site, Block(book.site, None, book.diary)
    first, last = last_midwinter(site, date(year, 1, 1)) - timedelta(days=92), date(year + 1, 1, 31)
    for hour in stored_hours(store, site.block, max((now.date() - first).days + 1, 1)):
        if first <= hour.start.date() <= last:
            block.restore(hour)
    return block.infections(now)


def describe(entries: Sequence[Filed[Any]], config: Config) -> tuple[str, str]:
    """A title for the entries of one occasion, and their details, as "against apple scab in north"."""
    words, first = config.words, entries[0].entry
    titles = {each.name: each.title for each in config.watched}

    def term(disease: str) -> str:
        return words.term(titles.get(disease, disease))

    targets: dict[str | None, dict[str, None]] = {}
    for block, entry in entries:
        targets.setdefault(block, {}).update(dict.fromkeys(map(term, getattr(entry, "diseases", ()))))
    places: dict[str, list[str]] = {}
    for block, names in targets.items():
        against = (
            words.text("against {diseases}", diseases=list(names))
            if names
            else words.text("against no watched disease")
        )
        places.setdefault(against * isinstance(first, Spray), []).extend([block] if block else [])
    details = "; ".join(
        words.text("{what} in {blocks}", what=what, blocks=at).strip() if at else what
        for what, at in places.items()
    )
    match first:
        case Spray():
            products = list(dict.fromkeys(filter(None, (each.entry.product.name for each in entries))))
            return words.text("Spray of {products}", products=products) if products else words.text(
                "Spray"
            ), details
        case StageEntry(stage=stage, crop=crop):
            name = crop_stages(crop).get(stage, stage) if crop else stage
            return words.text(
                "{crop:Term}: {stage:term}",
                crop=crop or translatable("every crop"),
                stage=name.replace("-", " "),
            ), details
        case Count(disease=disease, leaves_pct=share):
            found = words.text("found") if share is None else words.text("{share} % of leaves", share=share)
            return words.labelled(words.title(titles.get(disease, disease)), found), details
    assert isinstance(first, Scouting)
    return words.text("{name:Term}: severity {severity}", name=first.name, severity=first.severity), details


def record_tables(config: Config, store: Store) -> dict[str, Rows]:
    """All that an export holds, by file name."""
    files = tables(store, blocks_with_records(store, [block.name for block in config.all_blocks]))
    return files | {"sprays.csv": lambda: spray_rows(diaries(config, store), config.words)}
