"""The sensors that report through one broker, or upload to one port."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check, Health
from leafwatch.base.reason import Reason
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.network.receiver import Moment, Receiver
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.sensor_source import PATIENCE, SensorSource
from leafwatch.sources.source import Intake

if TYPE_CHECKING:
    from leafwatch.sources.network.subscription import Subscription
    from leafwatch.sources.network.uploads import UploadListener

_REVIEW_S = 60
# Standing values are added this often, so that each weighs in its hour by the time that it stood.
_HOLD_S = 300
_LONGEST_RETRY_S = 60
# `doctor` and a single round wait this long for a sensor that may report meanwhile, and briefly for the rest.
LONGEST_WAIT_S, _BRIEF_WAIT_S = 30, 3


class NetworkSource(SensorSource):
    def __init__(self, place: str | MqttSettings, sensors: Sequence[NetworkSensor], intake: Intake) -> None:
        super().__init__(sensors, intake)
        # One fault for the link, and not one for each of its sensors.
        self._link_part = "sensors/" + (place if isinstance(place, str) else "{}:{}".format(*place.address))
        self.faults = [*self.faults, self._link_part]
        self._receivers = [
            Receiver(sensor, self._now(), self._stored[sensor.name], intake.may_freeze) for sensor in sensors
        ]
        self._routes: dict[str, list[tuple[Receiver, str]]] = {}
        for receiver in self._receivers:
            for topic in receiver.topics:
                self._routes.setdefault(_address(receiver, topic), []).append((receiver, topic))
        self._link = self._make_link(place)
        self._link_problem: Reason | None = None
        self._lock = threading.Lock()  # guards the receivers
        self._hold_at_s = dict.fromkeys(self._receivers, -math.inf)
        self._review_at_s = self._retry_at_s = -math.inf
        self._review_s, self._retry_s = min(_REVIEW_S, *(each.every_s for each in sensors)), 1.0

    def step(self) -> float:
        self._keep_open()
        with self._lock:
            now = self._now()
            for receiver in [each for each in self._receivers if each.wait_s(now) <= 0]:
                self._hand_over(receiver, now)
            if now.steady_s >= self._review_at_s:
                self._review_at_s = now.steady_s + self._review_s
                problem = self._link_problem and Reason("sensors-unreachable", cause=self._link_problem)
                self.intake.report(self._link_part, problem, PATIENCE)
                # While the link is down, a change would go unheard, and silence is no sensor's fault.
                for receiver in self._receivers if self._link.is_open else ():
                    self._hold(receiver, now)
                    self._review(receiver, now)
            due_s = min(self._review_at_s, math.inf if self._link.is_open else self._retry_at_s)
            return max(0, min([due_s - now.steady_s, *(each.wait_s(now) for each in self._receivers)]))

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        self._keep_open()
        self._wait_for(lambda each: is_stopping() or each.wait_s(self._now()) <= 0, self._receivers)
        self.step()

    def check(self) -> Iterator[Check]:
        self._keep_open()
        unheard = [each for each in self._receivers if each.silent_s(self._now()) is None]
        self._wait_for(lambda each: each.late_since_s is not None or each.wait_s(self._now()) <= 0, unheard)
        with self._lock:
            checks = [Check(f"sensor/{each.sensor.name}", *self._check(each)) for each in self._receivers]
        self.close()
        return iter(checks)

    def close(self) -> None:
        self._link.close()

    def _make_link(self, place: str | MqttSettings) -> "Subscription | UploadListener":
        if isinstance(place, str):
            from leafwatch.sources.network.uploads import UploadListener

            return UploadListener(place, list(self._routes), self._deliver)
        from leafwatch.sources.network.subscription import Subscription

        return Subscription(place, list(self._routes), self._deliver, on_end=self.wake)

    def _now(self) -> Moment:
        intake = self.intake
        return Moment(intake.now().timestamp(), intake.clock.steady_s(), intake.is_time_trusted())

    def _deliver(self, address: str, payload: bytes, is_retained: bool) -> None:
        with self._lock:
            now = self._now()
            for receiver, topic in self._routes.get(address, ()):
                was_idle = receiver.wait_s(now) == math.inf
                receiver.receive(topic, payload, is_retained, now)
                if was_idle and receiver.wait_s(now) < math.inf:
                    self.wake()

    def _keep_open(self) -> None:
        steady_s = self.intake.clock.steady_s
        if self._link.is_open or steady_s() < self._retry_at_s:
            return
        try:
            self._link.open()
        except DeviceError as error:
            self._link_problem, self._retry_s = error.reason, min(2 * self._retry_s, _LONGEST_RETRY_S)
        else:
            if self._link_problem:
                with self._lock:
                    for receiver in self._receivers:
                        receiver.listening_since_s = self._now().wall_s
            self._link_problem, self._retry_s = None, 1
        self._retry_at_s, self._review_at_s = steady_s() + self._retry_s, -math.inf

    def _hand_over(self, receiver: Receiver, now: Moment) -> None:
        self._hold_at_s[receiver] = now.steady_s + _HOLD_S
        values = receiver.fresh_values(now)
        self._record(receiver.sensor, values, receiver.memory(), receiver.valid_s)
        self._review(receiver, now)

    def _hold(self, receiver: Receiver, now: Moment) -> None:
        is_due = receiver.sensor.is_held and now.steady_s >= self._hold_at_s[receiver]
        if is_due and (values := receiver.standing_values(now)):
            self._hold_at_s[receiver] = now.steady_s + _HOLD_S
            self.intake.hold_reading(receiver.sensor.name, values)

    def _review(self, receiver: Receiver, now: Moment) -> None:
        failure = receiver.failure(now, self._obstacle(receiver))
        if failure or receiver.is_current(now):  # otherwise it still has time to report, and any fault stands
            self._report(receiver.sensor, failure, receiver.problems(now))

    def _obstacle(self, receiver: Receiver) -> Reason | None:
        found = (self._link.obstacle_to(_address(receiver, topic)) for topic in receiver.topics)
        return next(filter(None, found), None)

    def _wait_for(self, is_done: Callable[[Receiver], bool], receivers: Sequence[Receiver]) -> None:
        began = time.monotonic()
        while self._link.is_open:
            with self._lock:
                waited_s = time.monotonic() - began
                if all(is_done(each) or waited_s >= _patience_s(each.sensor) for each in receivers):
                    return
            time.sleep(0.05)

    def _check(self, receiver: Receiver) -> tuple[Health, Reason]:
        now = self._now()
        silent_s = receiver.silent_s(now)
        # A running node has the port, and what it heard is in the store.
        if self._link_problem and not (receiver.sensor.listen and silent_s is not None):
            return "fault", self._link_problem
        if failure := receiver.failure(now):
            return "fault", failure
        if silent_s is None:
            cause = self._obstacle(receiver) or receiver.passed_over
            return ("fault", cause) if cause else ("warning", _explain_waiting(receiver))
        if problems := receiver.problems(now):
            return "fault", Reason("sensor-findings", findings=problems)
        if receiver.late_since_s is not None and receiver.passed_over:
            return "warning", receiver.passed_over
        values = list(receiver.last_values().items())
        read = Reason("sensor-read-ago" if silent_s > 60 else "sensor-read", values=values, ago_s=silent_s)
        return "ok", Reason("sensor-findings", findings=[read, *receiver.hints()])


def _patience_s(sensor: NetworkSensor) -> float:
    return min(_BRIEF_WAIT_S + (sensor.every_s if sensor.every_s <= 60 else 0), LONGEST_WAIT_S)


def _address(receiver: Receiver, topic: str) -> str:
    sensor = receiver.sensor
    return sensor.passkey.get_secret_value().strip().upper() if sensor.listen and sensor.passkey else topic


def _explain_waiting(receiver: Receiver) -> Reason:
    sensor, retained = receiver.sensor, receiver.retained
    waiting = Reason("sensor-awaited", every_s=sensor.every_s, silence_s=sensor.longest_silence_s)
    kept = Reason("sensor-retained", values=list(retained.items())) if retained else None
    return Reason("sensor-findings", findings=[waiting, kept])
