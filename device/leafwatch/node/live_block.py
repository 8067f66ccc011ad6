"""One block on the running node: its `Block`, stepped as hours close, and its part of the status."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from leafwatch.agronomy.assessment import Present, lacking
from leafwatch.agronomy.season import TracedBlock
from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.job import Health
from leafwatch.base.reason import Reason
from leafwatch.config.blocks import BlockConfig
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.recompute import recompute, with_hour
from leafwatch.node.services import Services
from leafwatch.records.alert import Alert
from leafwatch.records.assessment import Assessment
from leafwatch.records.fault import fault_key
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample, disagreement, gather_hour
from leafwatch.records.messages import HourMessage
from leafwatch.records.record import Record
from leafwatch.store.entries import read_diary
from leafwatch.store.history import last_alerts

PATIENCE = timedelta(hours=3)
# Compartments differ by night and may agree by day, which must not end the fault every morning.
AGREEMENT_TAKES = timedelta(days=3)


class LiveBlock:
    """Any thread may call `see`; the rest belongs to the one that closes hours."""

    def __init__(self, config: BlockConfig, node: Services) -> None:
        self.name = name = config.name
        self.sensors = {sensor.name for sensor in config.sensors}
        self.faults = [fault_key(part, name) for part in ("weather", "sensors", "wetness-model", "new-name")]
        self.has_moved_hours = False  # to fit the clock, when it was last recomputed
        self._config = config
        self._node = node
        self._block = TracedBlock(config.site)
        self._block.recall_dew(next(iter(last_alerts(node.store, CONDENSATION, name, 1)), None))
        self._hour: Hour | None = None
        self._assessment = Assessment()
        self._assessed_with: Present | None = None
        self._is_first_hour = False

    def take_new_entries(self, open_hour: OpenHour) -> bool:
        """Returns whether there were any."""
        diary = read_diary(self._node.store, self._block.site)
        if diary == self._block.diary:
            return False
        if self._block.can_enter(diary):
            self._block.enter(diary)
        else:
            self.recompute(open_hour)
        return True

    def recompute(self, open_hour: OpenHour) -> None:
        node = self._node
        site = replace(self._config.site, date_known=node.timeline.knows_date)
        now = node.timeline.now()
        block, self._hour, untold, self.has_moved_hours = recompute(
            node.store, site, self._estimate, open_hour, now
        )
        block.take_samples_of(self._block)
        self._block = block
        self._is_first_hour = self._hour is None
        self._save_current(untold)

    def close_hour(self, open_hour: OpenHour) -> tuple[Record, list[Alert]]:
        samples = [sample for sample in open_hour.samples() if sample.sensor in self.sensors]
        step = self._block.step(gather_hour(open_hour.start, samples))
        self._hour, self._is_first_hour = step.hour, False
        self._report_disagreement(samples)
        record = self._as_record(step.hour, open_hour.follows_previous)
        return record, [with_hour(each, step.hour, record.id) for each in self._block.untold(step.alerts)]

    def assess(self, open_start: datetime, forecasts: Sequence[Forecast] | None) -> None:
        """Draws the assessment as of the start of the open hour, for `show`."""
        block, now = self._block, self._node.timeline.now()
        if self._hour is None or self._hour.start < open_start - HOUR:
            # The node was off, and the risk of back then is not today's.
            self._hour = Hour(open_start - HOUR)
            self._save_current(block.restore(self._hour).alerts)
        self._node.faults.follow(self.name, block.faults())
        self._assessed_with = self._present()
        outlook = None if forecasts is None else block.outlook(forecasts, now)
        self._assessment = block.assess(now, outlook, self._assessed_with)
        self._node.seasons[self.name] = block.season(now, outlook)

    def has_new_present(self) -> bool:
        """Whether a reading has come or gone since the assessment. Any thread may ask."""
        return self._assessed_with is not None and self._present() != self._assessed_with

    def see(self, sample: Sample) -> None:
        self._block.see(sample)
        self._show_condensation()

    def show(self) -> None:
        self._node.status.update_block(self.name, hour=self._hour, assessment=self._assessment)
        self._show_condensation()

    def report_missing_weather(self) -> None:
        hour, risks = self._hour, self._assessment.risks
        unknown = [each.title for each in self._config.site.diseases if risks[each.name].level == "unknown"]
        lacks_weather = hour is None or None in (hour.wet, hour.air_temp_c, hour.rh_pct)
        problem = Reason("weather-is-missing", diseases=unknown) if unknown and lacks_weather else None
        self._node.faults.report("weather", problem, PATIENCE, block=self.name)

    def check(self) -> tuple[Health, str]:
        config, diseases = self._config, self._config.site.diseases
        self._node.inference.estimate_wetness(config, [Hour(self._node.timeline.now())])
        measured = {quantity for sensor in config.sensors for quantity in sensor.quantities}
        for disease in diseases:
            if missing := lacking(disease.needs, measured):
                return (
                    "fault",
                    f"{disease.name} needs {', '.join(missing).lower()}, which no sensor gives; add one.",
                )
        estimated = (
            [] if "leaf_wet_fraction" in measured else ["No sensor measures wetness; it is estimated."]
        )
        watching = f"Watching {', '.join(disease.name for disease in diseases) or 'nothing'}."
        notes = [str(note) for note in config.notes if note.code != "watching"]
        return "ok", " ".join([watching, *notes, *estimated])

    def _present(self) -> Present:
        node = self._node
        now, readings = node.timeline.now(), node.status.current.readings
        fresh = (each for name in self.sensors if (each := readings.get(name)) and each.is_fresh(now))
        measured = {quantity for reading in fresh for quantity in reading.values}
        unanswered = node.status.current.faults.get(fault_key("new-name", self.name))
        why_blind = unanswered.reason if unanswered else None
        if node.timeline.has_lost_time(node.on_timer):
            why_blind = Reason("time-was-lost")
        return Present(measured, self._is_first_hour, why_blind)

    def _show_condensation(self) -> None:
        node = self._node
        with node.store.lock:
            if state := self._block.condensation(node.timeline.now()):
                node.status.update_block(self.name, condensation=state)
                if not node.timeline.is_awaited and (alert := self._block.dew_alert()):
                    node.journal.save(alerts=[alert])

    def _save_current(self, alerts: Iterable[Alert]) -> None:
        now = self._node.timeline.now()
        if self._node.timeline.is_awaited:
            return
        if current := [alert for alert in alerts if alert.valid_until > now]:
            self._node.journal.save(alerts=current)

    def _report_disagreement(self, samples: Sequence[Sample]) -> None:
        apart = disagreement(samples)
        problem = Reason("sensors-disagree", one=apart[0], other=apart[1]) if apart else None
        self._node.faults.report("sensors", problem, PATIENCE, block=self.name, steady_for=AGREEMENT_TAKES)

    def _estimate(self, hours: Sequence[Hour]) -> list[bool | None]:
        problem = None
        try:
            estimates = self._node.inference.estimate_wetness(self._config, hours)
        except LeafwatchError as error:
            problem = Reason("wetness-model-failed", cause=error.reason)
            estimates = rule_estimator(self._config.site.setting)(hours)
        self._node.faults.report("wetness-model", problem, block=self.name)
        return estimates

    def _as_record(self, hour: Hour, follows_previous: bool) -> Record:
        hour_id = self._config.site.record_id("hour", hour.start)
        while self._node.store.has(hour_id):  # the clock has gone back
            hour_id += "/again"
        message = HourMessage(
            id=hour_id,
            block=self.name,
            time_trusted=self._node.timeline.is_trusted,
            follows_previous=follows_previous,
            **hour.to_json(),
        )
        return Record(hour_id, "hour", self.name or "", message.model_dump_json(), self.name)
