"""MQTT as a sink: records through the outbox, and the status as retained and live messages."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from importlib.metadata import version

from pydantic import BaseModel

from leafwatch.base.errors import InputError
from leafwatch.base.job import Check, attempt
from leafwatch.base.psychrometrics import dew_point_c, vpd_kpa
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import OUTBOX, block_topic, image_topic, is_published, node_topic
from leafwatch.records.alert import Alert
from leafwatch.records.messages import BlockSummary, RecentAlerts, SensorMessage, Summary
from leafwatch.records.notice import Notice, waits_for_notice
from leafwatch.records.record import Record
from leafwatch.records.status import BlockStatus, Reading, Status
from leafwatch.sinks.mqtt.announcer import Announcer
from leafwatch.sinks.mqtt.doctor import try_broker
from leafwatch.sinks.mqtt.publisher import Publisher
from leafwatch.sinks.sink import OUTAGE_PATIENCE, Sink, SinkContext
from leafwatch.text.messages import assessment_messages, risk_message

_VERSION = version("leafwatch")
DRAIN_WITHIN_S = 300
RECENT = 10  # notices, and the node's own faults


class MqttSink(Sink):
    longest_step_s = 300.0

    def __init__(self, settings: MqttSettings, context: SinkContext, is_only_sink: bool) -> None:
        super().__init__("broker", context)
        self.outbox = OUTBOX
        # On MQTT itself, an alert about the broker is old news by the time that it arrives.
        self._patience = None if is_only_sink else OUTAGE_PATIENCE
        self._settings = settings
        self._node_id = context.layout.node_id
        self._shown: Status | None = None
        self._has_new_notice = False
        self._recent_faults: dict[str, Alert] = {}
        self._summary_basis: object = None
        self.publisher = Publisher(self._node_id, settings, context.store)
        self._announcer = Announcer(self.publisher, settings, context)
        self.publisher.after_announcing = self._after_announcing

    def takes(self, record: Record) -> bool:
        self._has_new_notice |= record.kind == "notice"
        return is_published(record)

    def step(self) -> float:
        if self._has_new_notice:
            self._show_recent()
        self.publisher.step()  # it waits by itself
        self.context.report(self.name, self.publisher.problem, self._patience)
        return 0

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        self._show_recent()
        self.publisher.drain(DRAIN_WITHIN_S, is_stopping, self.context.awaits_network)
        self.context.report(self.name, self.publisher.problem, self._patience)

    def wake(self) -> None:
        self.publisher.wake()

    def close(self) -> None:
        self.publisher.close()

    def check(self) -> Iterator[Check]:
        yield attempt(self.name, partial(try_broker, self._settings, self._node_id, self.publisher.retained))

    def show(self, status: Status) -> None:
        node_id, old = self._node_id, self._shown
        self._shown = status
        for sensor, reading in status.readings.items() if old else ():
            if old and reading is not old.readings.get(sensor):
                self._send_reading(sensor, reading)
        for block in status.blocks:
            before = old.block(block.name) if old else BlockStatus(block.name)
            if block is not before:
                self._show_block(block, before, status.time)
        if old is None or status.recent_alerts is not old.recent_alerts:
            self._show_recent()
        for camera, jpeg in status.thumbnails.items() if self._settings.home_assistant else ():
            if old is None or jpeg is not old.thumbnails.get(camera):
                self.publisher.retain({image_topic(node_id, camera): jpeg})
        say = self.context.words.say
        faults = {key: say(fault.reason) for key, fault in status.faults.items() if key != self.name}
        basis = faults, status.photos, status.time_trusted, [block.hour for block in status.blocks]
        if basis != self._summary_basis or self.context.layout.on_timer:
            self._summary_basis = basis
            self._retain(node_topic(node_id, "summary"), _summary(status, faults))

    def _show_block(self, block: BlockStatus, old: BlockStatus, now: datetime) -> None:
        def retain(kind: str, message: BaseModel, *names: str) -> None:
            self._retain(block_topic(self._node_id, kind, block.name, *names), message)

        words = self.context.words
        if block.assessment is not old.assessment:
            for (kind, *names), message in assessment_messages(block.assessment, words, now):
                retain(kind, message, *names)
        for name, risk in block.predictions.items():
            if risk != old.predictions.get(name):
                retain("risk", risk_message(risk, words), name)
        if block.condensation and block.condensation != old.condensation:
            retain("condensation", block.condensation)

    def _show_recent(self) -> None:
        """Home Assistant catches up from this, so a night of infections must not crowd a fault out of it."""
        store = self.context.store
        with store.lock:
            self._has_new_notice = False
            alerts = self._shown.recent_alerts if self._shown else ()
            self._recent_faults |= {each.id: each for each in alerts if not waits_for_notice(each)}
            self._recent_faults = dict(list(self._recent_faults.items())[-RECENT:])
            earlier = [each for each in self._recent_faults.values() if each not in alerts]
            notices = []
            with suppress(InputError):
                notices = [
                    Notice.model_validate_json(each.payload) for each in store.records("notice", RECENT)
                ]
            message = RecentAlerts(alerts=[*earlier, *alerts], notices=notices)
            self._retain(node_topic(self._node_id, "recent"), message)

    def _retain(self, topic: str, message: BaseModel) -> None:
        self.publisher.retain({topic: message.model_dump_json()})

    def _send_reading(self, sensor: str, reading: Reading) -> None:
        values = dict(reading.values)
        if (temp_c := values.get("air_temp_c")) is not None and (rh_pct := values.get("rh_pct")):
            values["dew_point_c"] = round(dew_point_c(temp_c, rh_pct), 2)
            values["vpd_kpa"] = round(vpd_kpa(temp_c, rh_pct), 3)
        message = SensorMessage(time=reading.time, time_trusted=reading.time_trusted, **values)
        topic = node_topic(self._node_id, f"sensor/{sensor}")
        self.publisher.send_live(topic, message.model_dump_json(exclude_none=True))

    def _after_announcing(self) -> None:
        # Readings are not retained, and a node on a timer takes them before it connects.
        now = self.context.now()
        for sensor, reading in self._shown.readings.items() if self._shown else ():
            if reading.is_fresh(now):
                self._send_reading(sensor, reading)
        self._announcer.note_removals()


def _summary(status: Status, faults: dict[str, str]) -> Summary:
    blocks = {
        block.name: BlockSummary(wet=block.hour.wet, wetness_source=block.hour.wetness_source)
        if block.hour
        else BlockSummary(wet=None, wetness_source="unknown")
        for block in status.blocks
    }
    wettest = max(blocks.values(), key=lambda each: [False, None, True].index(each.wet))
    return Summary(
        time=status.time,
        time_trusted=status.time_trusted,
        **dict(wettest),
        blocks={name: each for name, each in blocks.items() if name},
        version=_VERSION,
        verdicts={camera: photo.in_a_word for camera, photo in status.photos.items()},
        faults=faults,
    )
