"""Was the leaf wet? The sensor's word while it can be trusted, else an estimate from the weather."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from leafwatch.agronomy.sensor_checks import WETTING_RAIN_MM, Doubt, SensorTrust
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.fault import Fault
from leafwatch.records.hour import HOUR, Hour

# An estimate depends on its own hour and at most this many before it.
HISTORY_HOURS = 72
SUBJECT = "leaf-wetness"
# Indoors 90 % caught a third of the wet hours; 84.5 % is what Wang et al. (2019) calibrated in Almería.
RULE_RH_PCT: dict[Cultivation, float] = {"field": 90, "greenhouse": 84.5}

Estimator = Callable[[Sequence[Hour]], list[bool | None]]


def rule_estimator(setting: Cultivation) -> Estimator:
    return threshold_estimator(RULE_RH_PCT[setting])


def threshold_estimator(rh_pct: float) -> Estimator:
    return lambda hours: [None if hour.rh_pct is None else hour.rh_pct >= rh_pct for hour in hours]


class WetnessJudge:
    """Takes hours in order. However they are batched, the result is the same."""

    def __init__(self, node_id: str, setting: Cultivation, estimator: Estimator) -> None:
        self._node_id = node_id
        self._rain_reaches_leaves = setting == "field"
        self._estimator = estimator
        self._trust = SensorTrust(setting)
        self._history: deque[Hour] = deque(maxlen=HISTORY_HOURS)

    def judge(self, hours: Sequence[Hour], ignore_sensor: bool = False) -> tuple[list[Hour], list[Alert]]:
        """The hours with their wetness and its source set, and an alert for each new doubt about a sensor."""
        estimates = self._estimator([*self._history, *hours])[len(self._history) :]
        self._history.extend(hours)
        judged, alerts = [], []
        for hour, estimate in zip(hours, estimates, strict=True):
            if not ignore_sensor and (doubt := self._trust.see(hour, estimate)):
                alerts.append(self._alert(hour, doubt))
            measured = None if ignore_sensor else hour.sensor_wet
            if measured is not None and not self._trust.is_stuck:
                judged.append(hour.judged(estimate, measured, "measured"))
                continue
            # The rain that shows a sensor to be stuck is on the leaves too, whatever the humidity.
            is_raining = self._rain_reaches_leaves and (hour.rain_mm or 0) >= WETTING_RAIN_MM
            wet = True if measured is not None and is_raining else estimate
            judged.append(hour.judged(estimate, wet, "unknown" if wet is None else "estimated"))
        return judged, alerts

    def restore(self, hours: Iterable[Hour]) -> None:
        """Takes up where an earlier judge left off, from the hours that it judged."""
        for hour in hours:
            self._history.append(hour)
            self._trust.see(hour, hour.estimated_wet, known_stuck=hour.wetness_source != "measured")

    def faults(self) -> dict[str, Fault]:
        doubt = self._trust.doubt
        if doubt is None:
            return {}
        last_seen = self._history[-1].start + HOUR
        return {SUBJECT: Fault(since=doubt.since, last_seen=last_seen, message=doubt.message, alerted=True)}

    def _alert(self, hour: Hour, doubt: Doubt) -> Alert:
        return Alert(
            id=record_id(self._node_id, SUBJECT, doubt.since, doubt.fault),
            time=hour.start + HOUR,
            node=self._node_id,
            kind="fault",
            subject=SUBJECT,
            level="moderate",
            message=doubt.message,
            evidence={"fault": doubt.fault, **doubt.evidence},
            valid_until=hour.start + timedelta(days=7),
        )
