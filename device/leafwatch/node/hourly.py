"""Closes each hour, judges its wetness, and moves the infection models on by it."""

from collections.abc import Sequence
from datetime import timedelta

from leafwatch.agronomy.tracker import MEMORY, RiskTracker
from leafwatch.agronomy.wetness import WetnessJudge, rule_estimator
from leafwatch.base.errors import LeafwatchError
from leafwatch.node.inference import Inference
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.reporter import Reporter
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.messages import HourMessage
from leafwatch.store.history import stored_hours, stored_sprays
from leafwatch.store.store import Record

LOOK_FOR_SPRAYS_S = 60
BLIND_PATIENCE = timedelta(hours=3)


class HourJob:
    name = "hours"
    longest_step_s = 900.0

    def __init__(self, open_hour: OpenHour, inference: Inference, reporter: Reporter) -> None:
        self._open_hour = open_hour
        self._inference = inference
        self._reporter = reporter
        self._config = reporter.config
        self._store = reporter.store
        self._is_current = False
        self._sprays: list[Record] = []

    def step(self) -> float:
        # After a failure part-way, the models' state is not to be trusted either.
        was_current, self._is_current = self._is_current, False
        sprays = self._store.records("spray")
        changed = self._open_hour.follow_clock() or sprays != self._sprays or not was_current
        if changed:
            self._sprays = sprays
            self._recompute()
        while self._open_hour.remaining_s() <= 0:
            self._close_hour()
            changed = True
        if changed:
            self._publish()
        self._is_current = True
        return min(LOOK_FOR_SPRAYS_S, max(0, self._open_hour.remaining_s()))

    def _recompute(self) -> None:
        config, open_hour = self._config, self._open_hour
        hours = stored_hours(self._store, MEMORY.days, open_hour.start, open_hour.follows_previous)
        self._judge = WetnessJudge(config.node.id, config.setting, self._estimate)
        self._judge.restore(hours)
        sprays = stored_sprays(self._store)
        self._tracker = RiskTracker(config.node.id, config.watched, config.zone, config.setting, sprays)
        self._last_hour = hours[-1] if hours else None
        # A new disease or a backdated spray can bring alerts that never went out; the store drops the rest
        # by id. Those from before the clock was set went out under the ids of the old time.
        moved_at, now = open_hour.moved_at, self._reporter.now()
        alerts = (alert for hour in hours for alert in self._tracker.step(hour))
        current = [
            each for each in alerts if each.valid_until > now and not (moved_at and each.time <= moved_at)
        ]
        if current:
            self._reporter.save(alerts=current)

    def _close_hour(self) -> None:
        (hour,), alerts = self._judge.judge([self._open_hour.gather()])
        alerts += self._tracker.step(hour)
        self._last_hour = hour
        with self._store.lock:
            record = self._as_record(hour)
            self._open_hour.open_next()
            self._reporter.save([record], alerts)
        self._report_blindness(hour)

    def _publish(self) -> None:
        hour, alerts = self._last_hour, list[Alert]()
        if hour is None or hour.start < self._open_hour.start - HOUR:
            # The node was off, and the risk of back then is not today's.
            hour = self._last_hour = Hour(self._open_hour.start - HOUR)
            alerts = self._tracker.step(hour)
        if alerts:
            self._reporter.save(alerts=alerts)
        self._reporter.publish_risks(self._tracker.risks())
        self._reporter.summarise(wet=hour.wet, wetness_source=hour.wetness_source)

    def _report_blindness(self, hour: Hour) -> None:
        blind = [name for name, risk in self._tracker.risks().items() if risk.level == "unknown"]
        lacks_weather = hour.wet is None or hour.air_temp_c is None or hour.rh_pct is None
        message = (
            f"The risk of {', '.join(blind)} is unknown, for want of weather readings; check the sensors."
        )
        self._reporter.report("weather", message if blind and lacks_weather else None, BLIND_PATIENCE)

    def _estimate(self, hours: Sequence[Hour]) -> list[bool | None]:
        try:
            estimates = self._inference.estimate_wetness(hours)
        except LeafwatchError as error:
            self._reporter.failed(
                "wetness-model", f"The humidity rule stands in for the wetness model: {error}"
            )
            return rule_estimator(self._config.setting)(hours)
        self._reporter.worked("wetness-model")
        return estimates

    def _as_record(self, hour: Hour) -> Record:
        hour_id = record_id(self._config.node.id, "hour", hour.start)
        while self._store.has(hour_id):  # the clock has gone back
            hour_id += "/again"
        message = HourMessage(
            id=hour_id,
            time_trusted=self._reporter.timeline.is_trusted,
            follows_previous=self._open_hour.follows_previous,
            **hour.to_json(),
        )
        return Record(hour_id, "hour", "", "hour", message.model_dump_json())
