"""One block on the running node: its `Block`, stepped as hours close, and its part of the status."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.job import Health
from leafwatch.base.quantities import QUANTITIES
from leafwatch.config.blocks import BlockConfig
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.recompute import recompute, with_hour
from leafwatch.node.services import Services
from leafwatch.records.alert import Alert
from leafwatch.records.fault import fault_key
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour, Sample, disagreement, gather_hour
from leafwatch.records.messages import HourMessage
from leafwatch.records.record import Record
from leafwatch.records.status import BlockStatus, CropStage
from leafwatch.store.entries import read_diary
from leafwatch.store.history import last_alerts

PATIENCE = timedelta(hours=3)
# Compartments differ by night and may agree by day, which must not end the fault every morning.
AGREEMENT_TAKES = timedelta(days=3)
INFECTIONS_SHOWN_FOR = timedelta(days=30)
FIRST_HOUR = "The node is recording its first hour."


class LiveBlock:
    """Any thread may call `see` and `show`; the rest belongs to the one that closes hours."""

    def __init__(self, config: BlockConfig, node: Services) -> None:
        self.name = name = config.name
        self.sensors = {sensor.name for sensor in config.sensors}
        self.faults = [fault_key(part, name) for part in ("weather", "sensors", "wetness-model", "new-name")]
        self._config = config
        self._node = node
        self._condensation = CondensationWatch(config.site, *last_alerts(node.store, CONDENSATION, name, 1))
        self._hour: Hour | None = None
        self._assessed = BlockStatus(name)
        self._is_first_hour = False
        self._shown: object = None

    def has_new_entries(self) -> bool:
        return read_diary(self._node.store, self._block.site) != self._block.diary

    def recompute(self, open_hour: OpenHour) -> None:
        node = self._node
        site = replace(self._config.site, date_known=node.timeline.knows_date)
        now = node.timeline.now()
        self._block, self._hour, untold = recompute(node.store, site, self._estimate, open_hour, now)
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
        """Works out risks and advice as of the start of the open hour, for `show`."""
        block, now, words = self._block, self._node.timeline.now(), self._config.site.words
        if self._hour is None or self._hour.start < open_start - HOUR:
            # The node was off, and the risk of back then is not today's.
            self._hour = Hour(open_start - HOUR)
            self._save_current(block.untold(block.restore(self._hour).alerts))
        outlook = None if forecasts is None else block.outlook(forecasts, now)
        self._node.faults.follow(self.name, block.faults())
        self._assessed = BlockStatus(
            self.name,
            self._hour,
            block.risks(),
            block.advice(now, outlook),
            outlook,
            {
                crop: CropStage(
                    each.stage,
                    each.name,
                    each.source,
                    words.say(each.reason),
                    words.say(each.question) if each.question and block.site.date_known else None,
                )
                for crop, each in block.growth.items()
            },
            tuple(each for each in block.infections(now) if now - each.end < INFECTIONS_SHOWN_FOR),
            tuple(block.standing_alerts(now)),
        )

    def see(self, sample: Sample) -> None:
        if alert := self._condensation.see(sample):
            self._node.journal.save(alerts=[alert])
        self.show()

    def show(self) -> None:
        """The models know the last whole hour. An all-clear also needs evidence that holds right now."""
        node, watch = self._node, self._condensation
        with node.store.lock:
            now, assessed = node.timeline.now(), self._assessed
            doubts, condensation = self._doubts(now), watch.state(now) if watch.is_watched else None
            if self._shown == (shown := (assessed, doubts, condensation)):
                return
            self._shown = shown
            risks, advice = dict(assessed.risks), dict(assessed.advice)
            for name in doubts.keys() & risks.keys():
                if risks[name].level in ("none", "low", "unknown"):
                    unknown = {"level": "unknown", "progress": None, "reason": doubts[name]}
                    risks[name] = risks[name].model_copy(update=unknown)
                if advice[name].action in ("none", "unknown"):
                    unknown = {
                        "action": "unknown",
                        "headline": "The risk is not known",
                        "reason": doubts[name],
                    }
                    advice[name] = advice[name].model_copy(update=unknown)
            node.status.update_block(
                **{**vars(assessed), "risks": risks, "advice": advice, "condensation": condensation}
            )

    def report_missing_weather(self) -> None:
        hour, titles = self._hour, {each.name: each.title for each in self._config.site.diseases}
        unknown = [titles[name] for name, risk in self._assessed.risks.items() if risk.level == "unknown"]
        lacks_weather = hour is None or None in (hour.wet, hour.air_temp_c, hour.rh_pct)
        problem = (
            f"{', '.join(unknown)}: the risk is unknown, for want of weather readings; check the sensors."
        )
        self._node.faults.report(
            "weather", problem if unknown and lacks_weather else None, PATIENCE, block=self.name
        )

    def check(self) -> tuple[Health, str]:
        config, diseases = self._config, self._config.site.diseases
        self._node.inference.estimate_wetness(config, [Hour(self._node.timeline.now())])
        measured = {quantity for sensor in config.sensors for quantity in sensor.quantities}
        for disease in diseases:
            if lacking := _lacking(disease.needs, measured):
                return "fault", f"{disease.name} needs {', '.join(lacking)}, which no sensor gives; add one."
        estimated = (
            [] if "leaf_wet_fraction" in measured else ["No sensor measures wetness; it is estimated."]
        )
        watching = f"Watching {', '.join(disease.name for disease in diseases) or 'nothing'}."
        notes = [note for note in config.notes if ": watching " not in note]
        return "ok", " ".join([watching, *notes, *estimated])

    def _doubts(self, now: datetime) -> dict[str, str]:
        """By disease, why its risk cannot be told just now."""
        node, diseases = self._node, self._config.site.diseases
        if node.timeline.has_lost_time(node.on_timer):
            reason = "The node's clock cannot tell how long it was off."
            return {disease.name: reason for disease in diseases}
        if unanswered := node.status.current.faults.get(fault_key("new-name", self.name)):
            return {disease.name: node.config.words.say(unanswered.reason) for disease in diseases}
        readings = node.status.current.readings
        fresh = (each for name in self.sensors if (each := readings.get(name)) and each.is_fresh(now))
        measured = {quantity for reading in fresh for quantity in reading.values}
        unknown = (name for name, risk in self._assessed.risks.items() if risk.level == "unknown")
        first_hour = {name: FIRST_HOUR for name in unknown if self._is_first_hour}
        return first_hour | {
            disease.name: f"There is no current reading of {' or '.join(lacking)}; check the sensors."
            for disease in diseases
            if (lacking := _lacking(disease.needs, measured))
        }

    def _save_current(self, alerts: Iterable[Alert]) -> None:
        now = self._node.timeline.now()
        if self._node.timeline.is_awaited:
            return
        if current := [alert for alert in alerts if alert.valid_until > now]:
            self._node.journal.save(alerts=current)

    def _report_disagreement(self, samples: Sequence[Sample]) -> None:
        apart = disagreement(samples)
        problem = apart and (
            f"The sensors {apart[0]} and {apart[1]} disagree, and the more humid one decides. "
            "If they are in different places, give each a block of its own; if not, check them."
        )
        self._node.faults.report("sensors", problem, PATIENCE, block=self.name, steady_for=AGREEMENT_TAKES)

    def _estimate(self, hours: Sequence[Hour]) -> list[bool | None]:
        problem = None
        try:
            estimates = self._node.inference.estimate_wetness(self._config, hours)
        except LeafwatchError as error:
            problem = f"The humidity rule stands in for the wetness model: {error}"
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


def _lacking(needs: Iterable[str], measured: set[str]) -> list[str]:
    """In a grower's words. Humidity can stand in for a wetness sensor."""
    available = measured | ({"wet"} if measured & {"leaf_wet_fraction", "rh_pct"} else set())
    lacking = [need for need in needs if need not in available]
    return [QUANTITIES[need].label.lower() if need in QUANTITIES else "leaf wetness" for need in lacking]
