"""Was the leaf wet? The sensor's word while it can be trusted, else an estimate from the weather."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from leafwatch.alerts.alert import Alert
from leafwatch.settings import Setting
from leafwatch.weather.hours import Hour

# An estimate depends on its own hour and at most this many before it.
HISTORY_HOURS = 72
# Indoors 90 % caught a third of the wet hours; 84.5 % is what Wang et al. (2019) calibrated in Almería.
RULE_RH_PCT: dict[Setting, float] = {"field": 90, "greenhouse": 84.5}

Estimator = Callable[[Sequence[Hour]], list[bool | None]]


def rule_estimator(setting: Setting) -> Estimator:
    return threshold_estimator(RULE_RH_PCT[setting])


def threshold_estimator(rh_pct: float) -> Estimator:
    return lambda hours: [None if hour.rh_pct is None else hour.rh_pct >= rh_pct for hour in hours]


class WetnessJudge:
    """Takes hours in order. However they are batched, the result is the same."""

    def __init__(self, node_id: str, setting: Setting, estimator: Estimator) -> None:
        self._estimator = estimator
        self._history: deque[Hour] = deque(maxlen=HISTORY_HOURS)

    def judge(self, hours: Sequence[Hour]) -> tuple[list[Hour], list[Alert]]:
        estimates = self._estimator([*self._history, *hours])[len(self._history) :]
        self._history.extend(hours)
        judged = []
        for hour, estimate in zip(hours, estimates, strict=True):
            if hour.sensor_wet is not None:
                judged.append(hour.judged(estimate, hour.sensor_wet, "measured"))
            else:
                judged.append(hour.judged(estimate, estimate, "unknown" if estimate is None else "estimated"))
        return judged, []

    def restore(self, hours: Iterable[Hour]) -> None:
        self._history.extend(hours)
