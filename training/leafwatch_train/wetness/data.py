"""The hours that can teach or test an estimator, with the node's own inputs for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from leafwatch.agronomy.sensor_checks import SensorTrust
from leafwatch.base.errors import InputError
from leafwatch.base.settings import Cultivation
from leafwatch.inference.wetness.inputs import INPUTS, model_inputs
from leafwatch.records.hour import Hour

Flags = NDArray[np.bool_]

# A sensor that was silent for longer costs more hours than it adds knowledge.
LEAST_COVERAGE = 0.9
RH_DRIFTS_PCT = (-2, 2, -4, 4)


@dataclass(frozen=True)
class Season:
    """One file's hours. Those without measured wetness still serve as the past of the others."""

    name: str
    hours: list[Hour]
    zone: tzinfo
    # False if the zone is only a stand-in: then the hour in UTC is not the one that the node will see.
    has_true_times: bool = True

    def scored_rows(self) -> list[int]:
        return [
            row
            for row, hour in enumerate(self.hours)
            if None not in (hour.sensor_wet, hour.air_temp_c, hour.rh_pct)
        ]

    def days(self, rows: Sequence[int]) -> NDArray[np.int64]:
        return np.array([self.hours[row].start.astimezone(self.zone).toordinal() for row in rows], np.int64)


@dataclass(frozen=True)
class Examples:
    """A row an hour. `day` tells apart the same date in two files, and sorts by date."""

    inputs: dict[str, NDArray[np.float32]]
    wet: Flags
    day: NDArray[np.int64]
    # The same hours, as a humidity sensor that has drifted would have read them.
    drifted: tuple["Examples", ...] = ()

    def __len__(self) -> int:
        return len(self.wet)

    def matrix(self, names: Sequence[str]) -> NDArray[np.float32]:
        return np.stack([self.inputs[name] for name in names], axis=1)

    def where(self, rows: Flags) -> "Examples":
        inputs = {name: each[rows] for name, each in self.inputs.items()}
        return Examples(
            inputs, self.wet[rows], self.day[rows], tuple(each.where(rows) for each in self.drifted)
        )

    def with_drift(self) -> "Examples":
        copies = [self, *self.drifted]
        inputs = {name: np.concatenate([each.inputs[name] for each in copies]) for name in self.inputs}
        return Examples(inputs, np.tile(self.wet, len(copies)), np.tile(self.day, len(copies)))


def require_unseen(tests: Sequence[Season], seasons: Sequence[Season]) -> None:
    seen = {season.hours[row] for season in seasons for row in season.scored_rows()}
    for test in tests:
        if any(test.hours[row] in seen for row in test.scored_rows()):
            raise InputError(
                f"--test {test.name}: it shares hours with the training files; keep the two apart"
            )


def without_stuck_hours(season: Season, setting: Cultivation) -> tuple[Season, int]:
    """No estimate is offered as evidence: a site that is humid yet dry is just what calibration is for."""
    trust, hours = SensorTrust(setting), []
    for hour in season.hours:
        trust.see(hour, None)
        hours.append(replace(hour, leaf_wet_fraction=None) if trust.is_stuck else hour)
    cleaned = replace(season, hours=hours)
    return cleaned, len(season.scored_rows()) - len(cleaned.scored_rows())


def gather_examples(seasons: Sequence[Season], setting: Cultivation | None) -> Examples:
    """With the inputs that these files nearly always have, and the hours that have them all."""
    sheltered = setting == "greenhouse"
    scored = [(season, season.scored_rows()) for season in seasons]
    hours = [season.hours[row] for season, rows in scored for row in rows]
    measured: set[str | None] = {None, "time"} if all(season.has_true_times for season in seasons) else {None}
    for quantity in ("wind_ms", "solar_wm2", *(() if sheltered else ("rain_mm",))):
        values = [getattr(hour, quantity) for hour in hours]
        # A gauge that never tipped, or an anemometer that never turned, has nothing to teach.
        if values.count(None) <= (1 - LEAST_COVERAGE) * len(hours) and any(values):
            measured.add(quantity)
    names = [name for name, each in INPUTS.items() if each.needs in measured]
    day = np.concatenate([season.days(rows) * len(seasons) + at for at, (season, rows) in enumerate(scored)])
    wet = np.array([hour.sensor_wet for hour in hours], bool)

    def read_with(drift_pct: float) -> Examples:
        parts = [
            model_inputs(_drifted(each.hours, drift_pct), names, sheltered)[rows] for each, rows in scored
        ]
        return Examples(dict(zip(names, np.concatenate(parts).T, strict=True)), wet, day)

    examples = replace(read_with(0), drifted=tuple(map(read_with, RH_DRIFTS_PCT)))
    return examples.where(~np.isnan(examples.matrix(names).sum(axis=1)))


def _drifted(hours: list[Hour], drift_pct: float) -> list[Hour]:
    return [
        hour if hour.rh_pct is None else replace(hour, rh_pct=min(max(hour.rh_pct + drift_pct, 0), 100))
        for hour in hours
    ]
