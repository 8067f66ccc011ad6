"""Follows a broker on a persistent session.

An alert is shown, then remembered, then acknowledged: a crash in between may repeat it, but loses none.
"""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from paho.mqtt.reasoncodes import ReasonCode

from leafwatch.base.errors import DeviceError
from leafwatch.fleet.nodes import SUBSCRIPTIONS, Nodes
from leafwatch.fleet.session import Session
from leafwatch.fleet.views import View
from leafwatch.mqtt.connection import Connection, Ended, Event, Received, connect
from leafwatch.mqtt.settings import MqttSettings

LOOK_UP_S = 0.2
RETRY_S = 0.5
# A node's list of recent alerts, which lacks their evidence, may overtake the alerts themselves.
WAIT_FOR_LISTED_S = 3
LARGEST_BATCH = 500
MOST_COMPLAINTS = 100


class Watcher:
    def __init__(self, settings: MqttSettings, session: Session, view: View) -> None:
        self._settings = settings
        self._session = session
        self._view = view
        self._nodes = Nodes(session.is_new)
        self._complained_of: set[str] = set()
        self._refused: list[str] = []

    def run(self, stop: threading.Event) -> None:
        """Only the first connection has to succeed."""
        connection: Connection | None = self._connect()
        try:
            while connection:
                try:
                    self._follow(connection, stop)
                finally:
                    connection.close()
                connection = self._reconnect(stop)
        finally:
            self._view.close(self._nodes.states)

    def _connect(self) -> Connection:
        self._events: SimpleQueue[Event] = SimpleQueue()
        connection = connect(self._settings, self._session.client_id, self._events.put, keep_session=True)
        connection.on_subscribe = self._on_subscribe
        connection.subscribe(SUBSCRIPTIONS)
        self._view.note("Connected to the broker at {}:{}.".format(*self._settings.address))
        return connection

    def _reconnect(self, stop: threading.Event) -> Connection | None:
        if stop.is_set():
            return None
        self._nodes.lose_sight()
        self._view.note("The connection to the broker was lost; trying again.")
        last_problem = ""
        while not stop.wait(RETRY_S):
            try:
                return self._connect()
            except DeviceError as error:
                if str(error) != last_problem:
                    self._view.note(last_problem := str(error))
            self._view.refresh(self._nodes.states)
        return None

    def _follow(self, connection: Connection, stop: threading.Event) -> None:
        while not stop.is_set():
            events = self._next_events()
            messages = [event for event in events if isinstance(event, Received)]
            for message in messages:
                self._take(message)
            for change in self._nodes.missed(0 if stop.is_set() else WAIT_FOR_LISTED_S):
                self._view.show(change)
            self._view.refresh(self._nodes.states)
            self._session.commit()
            if Ended() in events:
                return
            for message in messages:
                if message.mid:
                    connection.ack(message.mid, 1)
            if SUBSCRIPTIONS[0][0] in self._refused:
                raise DeviceError(f"The broker refuses {', '.join(self._refused)}; check its access list")

    def _next_events(self) -> list[Event]:
        events = []
        with suppress(Empty):
            events.append(self._events.get(timeout=LOOK_UP_S))
            while len(events) < LARGEST_BATCH:
                events.append(self._events.get_nowait())
        return events

    def _take(self, message: Received) -> None:
        try:
            change = self._nodes.hear(message.topic, message.payload)
        except ValueError:
            if message.topic not in self._complained_of and len(self._complained_of) < MOST_COMPLAINTS:
                self._complained_of.add(message.topic)
                self._view.note(f"Ignored a message on {message.topic[:200]} that is not a node's.")
            return
        if change:
            self._view.show(change)

    def _on_subscribe(
        self, _client: object, _data: object, _mid: int, codes: list[ReasonCode], _: object
    ) -> None:
        answers = zip(SUBSCRIPTIONS, codes, strict=False)
        self._refused = [topic for (topic, _qos), code in answers if code.is_failure]
