"""Steps a copy of a block's models over the weather forecast. Nothing of it enters the record."""

from collections.abc import Iterable
from datetime import datetime

from leafwatch.agronomy.correction import LEARNT_FROM, Correction, utc_hour
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.base.reason import Reason
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, hour_start
from leafwatch.records.infection import Infection
from leafwatch.records.outlook import Outlook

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
    if why := _why_missing(site, runs, now):
        return Outlook(time=now, block=site.block, state="missing", reasons=[why])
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
    if until <= now:
        return Outlook(time=now, block=site.block, state="missing", reasons=[Reason("forecast-lacks-hours")])
    infections = [each for each in ahead.infections(now) if each.time > now]
    is_stale = now - runs[-1].issued > STALE_AFTER
    reasons = [_summary(tracker, infections, until)]
    if is_stale:
        reasons.append(Reason("forecast-is-old", issued=runs[-1].issued))
    return Outlook(
        time=now,
        block=site.block,
        state="stale" if is_stale else "fresh",
        issued=runs[-1].issued,
        until=until,
        reasons=reasons,
        infections=infections,
        hours=hours,
        progress=progress,
    )


def _why_missing(site: Site, runs: list[Forecast], now: datetime) -> Reason | None:
    if site.setting == "greenhouse":
        return Reason("forecast-under-cover")
    if not site.date_known:
        return Reason("forecast-needs-date")
    if not runs:
        return Reason("forecast-never-came")
    if not runs[-1].hours or runs[-1].hours[-1].start <= now:
        return Reason("forecast-ran-out", issued=runs[-1].issued)
    return None


def _summary(tracker: RiskTracker, infections: list[Infection], until: datetime) -> Reason:
    if not infections:
        # A forecast often has the leaves dry before they are.
        is_wetting = any(watch.is_wetting for watch in tracker.watches)
        return Reason("wetting-may-infect") if is_wetting else Reason("no-infection-expected", until=until)
    titles = {disease.name: disease.title for disease in tracker.site.diseases}
    first = {each.disease: each.time for each in reversed(infections)}
    in_order = sorted(first, key=first.__getitem__)
    expected = [Reason("disease-at", disease=titles[name], time=first[name]) for name in in_order]
    return Reason("infections-expected", infections=expected)
