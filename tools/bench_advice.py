"""Scores notices, outlooks and advice on real weather.

Usage: python tools/bench_advice.py DATA [SITE ...]
DATA has wetness/changins_ch_2024.csv, and forecast/SITE_observed.csv with forecast/SITE_forecast.csv.
"""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from zoneinfo import ZoneInfo

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.products import ProductSettings
from leafwatch.agronomy.settings import CropSettings, disease_named, select_diseases
from leafwatch.agronomy.sprays import make_spray
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.records.diary import Diary, Spray
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection
from leafwatch.replay.inputs import read_forecasts
from leafwatch.replay.run import BlockReplay, Replay, replay_blocks
from leafwatch.tables.weather import read_weather
from leafwatch.text.wording import in_sentence

DAY = timedelta(days=1)
PLACES = {"oakpark": (52.857, -6.909), "moorepark": (52.158, -8.258)}
MONTHS = range(5, 10)
PRODUCTS = {
    "protectant": ProductSettings(name="simulated"),
    "cures 72 h": ProductSettings(name="simulated", curative_hours=72),
}


def replay(site: Site, hours: Sequence[Hour], diary: Diary) -> Replay:
    block = BlockReplay(site, rule_estimator(site.setting), hours, [], diary)
    return replay_blocks([block], len(hours))


def score_notices(path: Path) -> None:
    zone = ZoneInfo("Europe/Zurich")
    diseases, _ = select_diseases([], [CropSettings(name="apple"), CropSettings(name="grape")], "field")
    site = Site("bench", None, zone, "field", diseases, latitude=46.4, longitude=6.23)
    result = replay(site, read_weather(path, zone).hours(), Diary())
    (block,) = result.blocks
    titles = {each.name: in_sentence(each.title) for each in diseases}
    severe = [each for each in block.block.infections() if each.grade == "severe"]
    late = [
        each
        for each in severe
        if not any(
            each.time <= notice.time <= each.time + DAY and titles[each.disease] in notice.message.lower()
            for notice in result.notices
        )
    ]
    alerts = [alert for alert in block.alerts if alert.kind == "infection"]
    print(
        f"{path.stem}: {len(result.notices)} notices, {sum(each.urgent for each in result.notices)} urgent, "
        f"for {len(alerts)} alerts, the first on {alerts[0].time:%d %b} at {alerts[0].evidence['stage']}; "
        f"{len(late)} of {len(severe)} severe infections not named within a day of their completion"
    )
    for each in late:
        print(f"  {each.disease} {each.kind or ''} {each.time:%d %b %H:%M}")


def score_outlooks(site: Site, hours: Sequence[Hour], runs: Sequence[Forecast]) -> str:
    """An infection 6 to 30 h after a run is foretold by any outlook for its first 42 h, and the reverse."""
    block = BlockReplay(site, rule_estimator(site.setting), hours, [], Diary(), runs)
    for _ in hours:
        block.step()
    real = [each.time for each in block.block.infections()]
    foretold: list[bool] = []
    borne_out: list[bool] = []
    for run in (run for run in runs if run.issued.month in MONTHS):
        expected = [(each.time - issued) / HOUR for issued, each in block.foretold if issued == run.issued]
        happened = [(each - run.issued) / HOUR for each in real]
        foretold += [any(0 < each <= 42 for each in expected) for ahead in happened if 6 <= ahead < 30]
        borne_out += [any(0 < each <= 42 for each in happened) for ahead in expected if 6 <= ahead < 30]
    return (
        f"{sum(foretold) / len(foretold):.1%} of {len(foretold)} infections foretold, "
        f"{1 - sum(borne_out) / len(borne_out):.1%} of {len(borne_out)} outlooks false"
    )


def follow_advice(site: Site, hours: Sequence[Hour], runs: Sequence[Forecast]) -> list[Spray]:
    """Looks at 08:00 UTC, and sprays as the window opens unless that can wait for the next look."""
    sprays: list[Spray] = []
    block, stepped = Block(site), 0
    for count, hour in enumerate(hours, 1):
        now = hour.start + HOUR
        if now.hour != 8 or now.month not in MONTHS:
            continue
        block.step_all(hours[stepped:count])
        stepped = count
        (advice,) = block.advice(now, block.outlook(runs, now)).values()
        last_chance = advice.window_end or (advice.action == "protect" and advice.deadline) or now
        if advice.action in ("cure", "protect") and last_chance < now + DAY + 2 * HOUR:
            sprays.append(make_spray(site.products[0].product, site, max(advice.window_start or now, now)))
            block, stepped = Block(site, diary=Diary.of(sprays)), 0
    return sprays


def missed(site: Site, hours: Sequence[Hour], sprays: Sequence[Spray]) -> list[Infection]:
    block = Block(site, diary=Diary.of(sprays))
    block.step_all(hours)
    infections = (each for each in block.infections() if each.time.month in MONTHS)
    return [each for each in infections if each.grade != "light" and each.cover == "unprotected"]


def score_growers(site: Site, hours: Sequence[Hour], runs: Sequence[Forecast]) -> str:
    """The weekly grower is the mean of seven, one for each day of the week, all covered from 1 May."""
    advised = weekly = advised_missed = weekly_missed = unsprayed = 0.0
    for year in sorted({hour.start.year for hour in hours}):
        season = [hour for hour in hours if hour.start.year == year]
        first = datetime(year, MONTHS.start, 1, 8, tzinfo=season[0].start.tzinfo)
        sprays = follow_advice(site, season, runs)
        advised += len(sprays)
        advised_missed += len(missed(site, season, sprays))
        unsprayed += len(missed(site, season, []))
        for shift in range(7):
            days = [first + (7 * week - shift) * DAY for week in range(24)]
            sprays = [
                make_spray(site.products[0].product, site, day) for day in days if day.month < MONTHS.stop
            ]
            weekly += sum(spray.time >= first for spray in sprays) / 7
            weekly_missed += len(missed(site, season, sprays)) / 7
    return (
        f"advised {advised:.0f} sprays, {advised_missed:.0f} unprotected; weekly {weekly:.0f} sprays, "
        f"{weekly_missed:.1f} unprotected; of {unsprayed:.0f} moderate or severe infections"
    )


def time_outlook(site: Site, hours: Sequence[Hour], runs: Sequence[Forecast]) -> str:
    diseases, _ = select_diseases([], [CropSettings(name="apple"), CropSettings(name="grape")], "field")
    block, timings = Block(replace(site, diseases=diseases)), []
    for step in block.steps(hours[: 150 * 24]):
        if step.hour.start.hour == 7:
            started = time.process_time()
            now = step.hour.start + HOUR
            block.advice(now, block.outlook(runs, now))
            timings.append(1000 * (time.process_time() - started))
    return f"outlook and advice, apple and grape: median {median(timings):.1f} ms, most {max(timings):.1f}"


def main() -> None:
    data, zone = Path(sys.argv[1]), ZoneInfo("Europe/Dublin")
    score_notices(data / "wetness/changins_ch_2024.csv")
    for name in sys.argv[2:] or PLACES:
        site = Site("bench", None, zone, "field", [disease_named("apple-scab")], (), *PLACES[name])
        hours = read_weather(data / f"forecast/{name}_observed.csv", zone).hours()
        runs = read_forecasts(data / f"forecast/{name}_forecast.csv", zone, None)
        print(f"{name}: {score_outlooks(site, hours, runs)}")
        for kind, product in PRODUCTS.items():
            print(f"  {kind}: {score_growers(replace(site, products=[product]), hours, runs)}")
        print(f"  {time_outlook(site, hours, runs)}")


if __name__ == "__main__":
    main()
