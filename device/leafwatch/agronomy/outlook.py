"""Steps a copy of a block's models over the weather forecast. Nothing of it enters the record."""

from collections.abc import Iterable
from datetime import datetime

from leafwatch.agronomy.correction import LEARNT_FROM, Correction, utc_hour
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.records.infection import Infection
from leafwatch.records.outlook import Outlook
from leafwatch.text.wording import in_sentence, listed

STALE_AFTER = 30 * HOUR
# Beyond this, a forecast says little about wet hours.
FARTHEST_H = 96


def look_ahead(
    tracker: RiskTracker, recorded: Iterable[Hour], forecasts: Iterable[Forecast], now: datetime
) -> Outlook:
    site = tracker.site
    runs = sorted(
        (run for run in forecasts if now - LEARNT_FROM < run.issued <= now), key=lambda run: run.issued
    )
    if summary := _why_missing(site, runs, now):
        return Outlook(time=now, block=site.block, state="missing", summary=summary)
    # The run before the newest fills the hours between the record's end and the newest's start.
    foretold = {utc_hour(hour.start): hour for run in runs[-2:] for hour in run.hours}
    this_hour = hour_start(now, site.zone)
    until = min(hour_start(runs[-1].hours[-1].start, site.zone) + HOUR, this_hour + FARTHEST_H * HOUR)
    start = max(tracker.end or this_hour, this_hour - LEARNT_FROM)
    correction, ahead = Correction(recorded, runs), tracker.copy(now)
    hours: list[Hour] = []
    progress: dict[str, list[float | None]] = {disease.name: [] for disease in site.diseases}
    for offset in range((until - start) // HOUR):
        time = start + offset * HOUR
        hour = foretold.get(utc_hour(time))
        hours.append(correction.apply(hour, time) if hour else Hour(time))
        ahead.step(hours[-1])
        for name, value in ahead.progress().items():
            progress[name].append(value)
    # Past an hour that the forecast lacks, "no infection" cannot be said.
    until = next((hour.start for hour in hours if hour.start >= this_hour and hour.wet is None), until)
    infections = [each for each in ahead.infections(now) if each.time > now]
    is_stale = now - runs[-1].issued > STALE_AFTER
    summary = _summary(site, infections, until, now)
    if is_stale:
        summary += f" The forecast is old: none has come since {site.words.moment(runs[-1].issued, now)}."
    return Outlook(
        time=now,
        block=site.block,
        state="stale" if is_stale else "fresh",
        issued=runs[-1].issued,
        until=until,
        summary=summary,
        infections=infections,
        hours=hours,
        progress=progress,
    )


def _why_missing(site: Site, runs: list[Forecast], now: datetime) -> str | None:
    if site.setting == "greenhouse":
        return "A weather forecast does not tell the climate under cover."
    if not site.date_known:
        return "A weather forecast is of no use until the node knows the date."
    if not runs:
        return "No weather forecast has come, so nothing is known of the days ahead."
    if not runs[-1].hours or runs[-1].hours[-1].start <= now:
        last = site.words.moment(runs[-1].issued, now)
        return f"No weather forecast has come since {last}, so nothing is known of the days ahead."
    return None


def _summary(site: Site, infections: list[Infection], until: datetime, now: datetime) -> str:
    if not infections:
        return f"No infection is expected {site.words.before(until, now)}."
    first = {each.disease: each.time for each in reversed(infections)}
    expected = [
        f"{in_sentence(disease.title)} {site.words.moment(first[disease.name], now)}"
        for disease in sorted(site.diseases, key=lambda disease: first.get(disease.name, now))
        if disease.name in first
    ]
    return f"Infection weather is expected: {listed(expected)}."
