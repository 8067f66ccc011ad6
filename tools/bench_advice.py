"""Scores the spray plan, its notices and the outlook on real weather. The growers are simulated.

Usage: python -m tools.bench_advice DATA [PLACE ...]
DATA has wetness/changins_ch_YEAR.csv, and forecast/PLACE_observed.csv with forecast/PLACE_forecast.csv.
The places are changins-2023, changins-2024, oakpark and moorepark.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from leafwatch.agronomy.products import ProductSettings
from leafwatch.agronomy.settings import CropSettings, disease_named, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_traits
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.base.times import EPOCH
from leafwatch.records.diary import Count, Diary, StageEntry
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection
from leafwatch.records.stage import Stage
from leafwatch.replay.grower import by_the_calendar
from leafwatch.replay.inputs import read_forecasts
from leafwatch.replay.run import BlockReplay, Replay, replay_blocks
from leafwatch.tables.weather import read_weather
from leafwatch.text.wording import Wording

IRELAND = {"oakpark": (52.857, -6.909), "moorepark": (52.158, -8.258)}
# The Irish records begin in April, too late for an estimate, so the apple grower enters these assumed days.
IRISH_STAGES: list[tuple[Stage, int, int]] = [("bud-break", 4, 10), ("bloom", 5, 5), ("fruit-set", 5, 25)]
KICKBACK = ProductSettings(name="kickback", protects_days=3, curative_hours=72, max_uses=3, group=["3"])
BLOSSOM = ProductSettings(name="blossom", protects_days=3, curative_hours=24, diseases=["fire-blight"])
PRODUCTS = {
    "apple": [ProductSettings(name="protectant"), KICKBACK, BLOSSOM],
    "grape": [ProductSettings(name="protectant", protects_days=10, washed_off_by_mm=40), KICKBACK],
}
# The infections that each crop's sprays are for.
TARGETS: dict[str, Callable[[Infection], bool]] = {
    "apple": lambda each: each.disease == "apple-scab" and each.kind != "summer",
    "grape": lambda each: (
        each.disease == "grape-downy-mildew" and (each.time.month, each.time.day) <= (8, 15)
    ),
}


@dataclass(frozen=True)
class Season:
    zone: ZoneInfo
    position: tuple[float, float]
    hours: Sequence[Hour]
    runs: Sequence[Forecast]

    def site(self, crop: str) -> Site:
        crops = [CropSettings(name=crop)]
        diseases, _ = select_diseases([], crops, "field")
        return Site(
            "bench", None, self.zone, "field", diseases, crops, *self.position, products=PRODUCTS[crop]
        )

    def replay(self, site: Site, diary: Diary, runs: Sequence[Forecast], follow: bool) -> Replay:
        block = BlockReplay(site, rule_estimator("field"), self.hours, [], diary, runs)
        return replay_blocks([block], len(self.hours), Wording(self.zone), follow)


def seasons(data: Path, place: str) -> Iterator[Season]:
    """Each ends on 31 August. Changins has no stored forecasts, so its own weather stands in for them."""
    if place in IRELAND:
        zone, position = ZoneInfo("Europe/Dublin"), IRELAND[place]
        hours = read_weather(data / f"forecast/{place}_observed.csv", zone).hours()
        runs = read_forecasts(data / f"forecast/{place}_forecast.csv", zone, None)
    else:
        zone, position = ZoneInfo("Europe/Zurich"), (46.4, 6.23)
        hours = read_weather(data / f"wetness/changins_ch_{place[-4:]}.csv", zone).hours()
        runs = [
            Forecast(h.start, tuple(hours[at : at + 83])) for at, h in enumerate(hours) if h.start.hour == 4
        ]
    for year in sorted({hour.start.year for hour in hours if hour.start.month == 6}):
        own = [hour for hour in hours if hour.start.year == year and hour.start.month <= 8]
        first = next(at for at, hour in enumerate(own) if hour.is_recorded)
        yield Season(zone, position, own[first:], [run for run in runs if run.issued.year == year])


def score(season: Season, crop: str, scab_pct: float | None, has_forecast: bool) -> Counter[str]:
    """The apple grower counts scab every fortnight from 1 June."""
    site, june = season.site(crop), datetime(season.hours[-1].start.year, 6, 1, 12, tzinfo=season.zone)
    counts = [Count(june + timedelta(days=14 * n), "apple-scab", scab_pct) for n in range(7)]
    diary = Diary.of([*make_traits(site, EPOCH), *(counts if scab_pct is not None else ())])
    if crop == "apple" and season.hours[0].start.month > 3:
        diary = diary.plus(*(StageEntry(june.replace(month=m, day=d), stage) for stage, m, d in IRISH_STAGES))
    result = season.replay(site, diary, season.runs if has_forecast else (), follow=True)
    (block,) = result.blocks
    weekly, weekly_infections = by_the_calendar(site, block.hours, diary)

    def serious(infections: Sequence[Infection]) -> list[Infection]:
        return [each for each in infections if each.grade != "light" and TARGETS[crop](each)]

    infections, weekly_infections = serious(block.block.infections()), serious(weekly_infections)
    return Counter(
        passes=len({each.time for each in block.followed}),
        curative=len({each.time for each in block.followed if each.product.name == KICKBACK.name}),
        notices=len(result.notices),
        infections=len(infections),
        covered=sum(each.cover != "unprotected" for each in infections),
        weekly=weekly,
        weekly_infections=len(weekly_infections),
        weekly_covered=sum(each.cover != "unprotected" for each in weekly_infections),
    )


def score_outlooks(every: Sequence[Season]) -> str:
    """An infection 6 to 30 h after a run is foretold by any outlook for its first 42 h, and the reverse."""
    foretold: list[bool] = []
    borne_out: list[bool] = []
    for season in every:
        site = Site("bench", None, season.zone, "field", [disease_named("apple-scab")], (), *season.position)
        block = BlockReplay(site, rule_estimator("field"), season.hours, [], Diary(), season.runs)
        for _ in season.hours:
            block.step()
        real = [each.time for each in block.block.infections()]
        for run in (run for run in season.runs if 5 <= run.issued.month <= 8):
            expected = [
                (each.time - issued) / HOUR for issued, each in block.foretold if issued == run.issued
            ]
            happened = [(each - run.issued) / HOUR for each in real]
            foretold += [any(0 < each <= 42 for each in expected) for ahead in happened if 6 <= ahead < 30]
            borne_out += [any(0 < each <= 42 for each in happened) for ahead in expected if 6 <= ahead < 30]
    return (
        f"{sum(foretold) / len(foretold):.0%} of {len(foretold)} scab infections foretold, "
        f"{1 - sum(borne_out) / len(borne_out):.0%} of {len(borne_out)} outlooks false"
    )


def main() -> None:
    cases = [("apple", 0.1), ("apple", None), ("grape", None)]
    for place in sys.argv[2:] or ["changins-2023", "changins-2024", *IRELAND]:
        every = list(seasons(Path(sys.argv[1]), place))
        print(f"{place}: {score_outlooks(every)}" if place in IRELAND else place)
        for (crop, scab_pct), has_forecast in ((case, each) for case in cases for each in (True, False)):
            total = sum((score(season, crop, scab_pct, has_forecast) for season in every), Counter[str]())
            print(
                f"  {crop}, count {scab_pct}, {'forecast' if has_forecast else 'no forecast'}: "
                f"{total['passes']} passes ({total['curative']} curative) cover {total['covered']} of "
                f"{total['infections']}, with {total['notices']} notices; {total['weekly']} weekly cover "
                f"{total['weekly_covered']} of {total['weekly_infections']}"
            )


if __name__ == "__main__":
    main()
