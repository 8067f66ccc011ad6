"""Weather for simulated instruments: synthetic, or a real record played back."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime, timedelta

from leafwatch.records.hour import HOUR, Sample

POLL = timedelta(minutes=10)


def synthetic_weather(time: datetime, wet_every_days: int = 1) -> dict[str, float]:
    """Mild spring days. Every so many nights the leaves are wet from 19:00 to 07:00 on `time`'s own clock."""
    hours = time.hour + time.minute / 60
    afternoon = math.cos((hours - 14) / 24 * 2 * math.pi)
    evening = (time - 12 * HOUR).toordinal()
    is_wet = evening % wet_every_days == 0 and not 7 <= hours < 19
    air_temp_c = 16 + 4 * afternoon
    return {
        "air_temp_c": round(air_temp_c, 1),
        "leaf_temp_c": round(air_temp_c - 0.5, 1),
        "rh_pct": round((95 if is_wet else 66) - (3 if is_wet else 14) * afternoon, 1),
        "leaf_wetness_pct": round(75 - 9 * afternoon if is_wet else 3 - afternoon, 1),
    }


class Playback:
    """A record's conditions, for instruments that are read every `POLL`."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = list(samples)
        self._times = [sample.time for sample in self._samples]
        self.start, self.end = self._times[0], self._times[-1].replace(minute=0, second=0) + HOUR

    def at(self, time: datetime) -> dict[str, float]:
        conditions = self._row(time)
        conditions.pop("leaf_wetness_pct", None)
        if "leaf_wet_fraction" in conditions:
            # A reading is wet or dry, so a row's wet share is spread over the hour's readings.
            polls = range(timedelta(minutes=time.minute) // POLL + 1)
            shares = [self._row(time - back * POLL).get("leaf_wet_fraction", 0) for back in polls]
            is_wet = math.floor(sum(shares) + 1e-6) > math.floor(sum(shares[1:]) + 1e-6)
            conditions["leaf_wet_fraction"] = float(is_wet)
        return conditions

    def _row(self, time: datetime) -> dict[str, float]:
        row = bisect_right(self._times, time) - 1
        return dict(self._samples[row].values) if row >= 0 and time - self._times[row] < HOUR else {}
