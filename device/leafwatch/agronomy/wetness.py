"""Was the leaf wet? Yes in rain; else the sensor's word while it can be trusted; else an estimate."""

from collections import deque
from collections.abc import Callable, Sequence

from leafwatch.agronomy.sensor_checks import Doubt, SensorTrust
from leafwatch.base.settings import Cultivation
from leafwatch.records.hour import Hour, WetnessSource

# An estimate depends on its own hour and at most this many before it.
HISTORY_HOURS = 72
# Indoors 90 % caught a third of the wet hours; 84.5 % is what Wang et al. (2019) calibrated in Almería.
RULE_RH_PCT: dict[Cultivation, float] = {"field": 90, "greenhouse": 84.5}
SATURATED_RH_PCT = 95

Estimator = Callable[[Sequence[Hour]], list[bool | None]]


def rule_estimator(setting: Cultivation) -> Estimator:
    return _by_degrees if setting == "greenhouse" else threshold_estimator(RULE_RH_PCT[setting])


def _by_degrees(hours: Sequence[Hour]) -> list[bool | None]:
    """Under cover, a share of the humid hours is wet: none at 84.5 %, a quarter at 90 % and all from 95 %.

    Many houses are run at the paper's threshold with dry leaves. The curve is this project's own.
    """
    lowest = RULE_RH_PCT["greenhouse"]
    estimates: list[bool | None] = []
    water = 0.0
    for hour in hours:
        humidity = min(((hour.rh_pct or 0) - lowest) / (SATURATED_RH_PCT - lowest), 1)
        # Starting afresh each day keeps an estimate from depending on the distant past.
        if humidity <= 0 or hour.start.hour == 12:
            water = 0
        water += max(humidity, 0) ** 2
        estimates.append(None if hour.rh_pct is None else water >= 1)
        water %= 1
    return estimates


def threshold_estimator(rh_pct: float) -> Estimator:
    return lambda hours: [None if hour.rh_pct is None else hour.rh_pct >= rh_pct for hour in hours]


class WetnessJudge:
    """Judges hours in order. However they are batched, the result is the same."""

    def __init__(self, setting: Cultivation, estimator: Estimator) -> None:
        self._rain_reaches_leaves = setting == "field"
        self._estimator = estimator
        self._trust = SensorTrust(setting)
        self._history: deque[Hour] = deque(maxlen=HISTORY_HOURS)

    def judge(self, hours: Sequence[Hour]) -> list[tuple[Hour, Doubt | None]]:
        """Each hour with its wetness and its source set, and the doubt about the sensor that then stood."""
        estimates = self._estimator([*self._history, *hours])[len(self._history) :]
        self._history.extend(hours)
        judged = []
        for hour, estimate in zip(hours, estimates, strict=True):
            self._trust.see(hour, estimate)
            is_measured = hour.leaf_wet_fraction is not None and not self._trust.is_stuck
            wet = self._is_raining(hour) or (hour.sensor_wet if is_measured else estimate)
            source: WetnessSource = "measured" if is_measured else "unknown" if wet is None else "estimated"
            judged.append((hour.judged(estimate, wet, source), self._trust.doubt))
        return judged

    def restore(self, hour: Hour) -> tuple[Hour, Doubt | None]:
        """Takes an hour that an earlier judge has judged, without calling the estimator."""
        self._history.append(hour)
        self._trust.see(hour, hour.estimated_wet, known_stuck=hour.wetness_source != "measured")
        if not hour.wet and self._is_raining(hour):  # as 0.2.0 stored some
            source: WetnessSource = "measured" if hour.wetness_source == "measured" else "estimated"
            hour = hour.judged(hour.estimated_wet, True, source)
        return hour, self._trust.doubt

    def _is_raining(self, hour: Hour) -> bool:
        return self._rain_reaches_leaves and bool(hour.rain_mm)
