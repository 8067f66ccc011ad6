"""One connection to the broker, from CONNECT to its end.

Each connection gets a new paho client. paho would otherwise resend its own queue beside our outbox, and its
callbacks only pass events on, so that nothing of ours can raise on its thread.
"""

import logging
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from socket import IPPROTO_TCP, TCP_NODELAY
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.base.tls import client_context
from leafwatch.mqtt.settings import MqttSettings

CONNECT_TIMEOUT_S = 10
ASK_VERSION_AFTER_S = 1
SESSION_KEPT_S = 7 * 86400
TOO_LARGE = "Packet too large"

_NOT_YET_VALID = 9  # OpenSSL's code
_WRONG_VERSION = "Unsupported protocol version"
_REFUSALS = {
    "Bad user name or password": "broker-refuses-user",
    "Not authorized": "broker-refuses-user",
    "Client identifier not valid": "broker-refuses-id",
    _WRONG_VERSION: "broker-refuses-version",
}

log = logging.getLogger(__name__)

# Silence from one of these is a crowd of nodes after a restart, which a second connection would only swell.
_have_spoken_version_5: set[tuple[str, int]] = set()
# Also where the broker names no number, as under 3.1.1 it cannot. HiveMQ hangs up on an eleventh.
MOST_IN_FLIGHT = 10
# A PUBLISH's type, longest length field, topic length, packet id and empty properties.
_HEADER_BYTES = 1 + 4 + 2 + 2 + 1


@dataclass(frozen=True)
class Limits:
    """What a broker says, as it accepts a connection, that it will take."""

    in_flight: int = MOST_IN_FLIGHT
    qos: int = 1
    retains: bool = True
    packet_bytes: int = 2**28
    keep_alive_s: int = 60

    def announced_in(self, greeting: Properties) -> "Limits":
        return Limits(
            min(getattr(greeting, "ReceiveMaximum", self.in_flight), self.in_flight),
            min(getattr(greeting, "MaximumQoS", self.qos), self.qos),
            bool(getattr(greeting, "RetainAvailable", self.retains)),
            getattr(greeting, "MaximumPacketSize", self.packet_bytes),
            getattr(greeting, "ServerKeepAlive", self.keep_alive_s),
        )

    def fits(self, topic: str, payload: str | bytes) -> bool:
        size = len(payload.encode() if isinstance(payload, str) else payload)
        return _HEADER_BYTES + len(topic.encode()) + size <= self.packet_bytes


@dataclass(frozen=True)
class Answered:
    mid: int
    refusal: str | None  # only MQTT 5 can tell


@dataclass(frozen=True)
class Received:
    topic: str
    payload: bytes
    retained: bool
    mid: int = 0  # for `ack`; 0 at QoS 0


@dataclass(frozen=True)
class Ended:
    pass


Event = Answered | Received | Ended


class BrokerAwayError(DeviceError):
    """The network or the broker may not be up yet."""


class _HungUpError(BrokerAwayError):
    pass


class _RefusedError(DeviceError):
    def __init__(self, settings: MqttSettings, answer: str) -> None:
        code = _REFUSALS.get(answer, "broker-refuses")
        super().__init__(Reason(code, broker=_broker(settings), answer=answer))
        self.answer = answer


class Connection(paho.Client):
    """`send` and `send_live` keep to the broker's limits, and paho's own `publish` does not."""

    def __init__(
        self, client_id: str, version: MQTTProtocolVersion, keep_session: bool, tell: Callable[[Event], None]
    ) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if version == paho.MQTTv5 else not keep_session,
            protocol=version,
            reconnect_on_failure=False,
            manual_ack=keep_session,
        )
        self.limits = Limits()
        self.end_reason: str | None = None  # if the broker gave one
        self._keep_session = keep_session
        self._tell = tell
        self._unsent_mids = count(-1, -1)
        self._greeting: ReasonCode | None = None
        self._greeted = threading.Event()
        self.on_connect = self._on_greeting
        self.on_disconnect = self._on_end
        self.on_socket_open = _send_at_once
        self.on_publish = self._on_answer
        self.on_unsubscribe = lambda _client, _data, mid, _codes, _properties: tell(Answered(mid, None))
        self.on_message = lambda _client, _data, message: tell(
            Received(message.topic, bytes(message.payload), message.retain, message.mid)
        )

    @property
    def hears_of_refusals(self) -> bool:
        return self.protocol == paho.MQTTv5 and self.limits.qos > 0

    def send(self, topic: str, payload: str | bytes, retain: bool = False) -> int:
        """Returns the number that its `Answered` will have."""
        limits = self.limits
        if not limits.fits(topic, payload):
            self._tell(Answered(mid := next(self._unsent_mids), TOO_LARGE))
            return mid
        mid = self.publish(topic, payload, limits.qos, retain and limits.retains).mid
        # QoS 0 gets no answer. One to a later packet shows that the broker has read this one.
        return mid if limits.qos else self.unsubscribe(topic)[1] or mid

    def send_live(self, topic: str, payload: str) -> None:
        if self.limits.fits(topic, payload):
            self.publish(topic, payload)

    def loop_forever(self, *args: Any, **kwargs: Any) -> MQTTErrorCode:
        """paho's thread runs this. However it ends, the owner hears of it."""
        try:
            return super().loop_forever(*args, **kwargs)
        except Exception as error:
            log.warning("The connection to the broker broke: %r", error)
            return MQTTErrorCode.MQTT_ERR_UNKNOWN
        finally:
            self._greeted.set()
            if self._greeting is not None and not self._greeting.is_failure:
                self._tell(Ended())

    def open(self, settings: MqttSettings) -> None:
        if settings.username:
            self.username_pw_set(
                settings.username, settings.password.get_secret_value() if settings.password else None
            )
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        self._dial(settings, **self._session_options())
        is_5 = self.protocol == paho.MQTTv5
        is_doubtful = is_5 and settings.version is None and settings.address not in _have_spoken_version_5
        if is_doubtful:
            self._greeted.wait(ASK_VERSION_AFTER_S)
        if is_doubtful and self._greeting is None and _says_it_lacks_version_5(settings):
            self.close()
            raise _RefusedError(settings, _WRONG_VERSION)
        has_ended = self._greeted.wait(max(1, deadline - time.monotonic()))
        greeting = self._greeting
        if greeting is not None and not greeting.is_failure:
            if is_5:
                _have_spoken_version_5.add(settings.address)
            return
        self.close()
        if greeting is not None:
            raise _RefusedError(settings, str(greeting))
        if has_ended:
            raise _HungUpError(Reason("broker-hangs-up", broker=_broker(settings)))
        raise BrokerAwayError(Reason("broker-silent", broker=_broker(settings)))

    def close(self) -> None:
        self.disconnect()
        self.loop_stop()

    def _dial(self, settings: MqttSettings, **options: Any) -> None:
        broker = _broker(settings)
        try:
            if settings.uses_tls:
                self.tls_set_context(client_context(settings.ca_file, settings.cert_file, settings.key_file))
        except ssl.SSLError:
            raise DeviceError(Reason("broker-files-wrong")) from None
        except OSError as error:
            raise DeviceError(Reason("broker-files-unreadable", error=error.strerror)) from None
        try:
            self.connect(*settings.address, keepalive=self.limits.keep_alive_s, **options)
        except ssl.SSLCertVerificationError as error:
            # A network that has only just come up is about to set the clock.
            raise (BrokerAwayError if error.verify_code == _NOT_YET_VALID else DeviceError)(
                Reason("broker-not-trusted", broker=broker, error=error.verify_message)
            ) from None
        except ssl.SSLError:
            raise DeviceError(Reason("broker-breaks-tls", broker=broker)) from None
        except (OSError, UnicodeError) as error:
            cause = "no such name" if isinstance(error, UnicodeError) else error.strerror or "no answer"
            raise BrokerAwayError(Reason("broker-unreachable", broker=broker, error=cause.lower())) from None
        self.loop_start()

    def _session_options(self) -> dict[str, Any]:
        if self.protocol != paho.MQTTv5:
            return {}
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.SessionExpiryInterval = SESSION_KEPT_S if self._keep_session else 0
        # Or Mosquitto sends 20 at a time, and drops what passes 1,000 in its queue.
        properties.ReceiveMaximum = 65535
        return {"clean_start": not self._keep_session, "properties": properties}

    def _on_greeting(
        self, _client: object, _data: object, _flags: object, code: ReasonCode, properties: Any
    ) -> None:
        self.limits = self.limits.announced_in(properties)
        # paho's setters refuse once it is connected, which is the first that we can know.
        self._max_inflight_messages, self._keepalive = self.limits.in_flight, self.limits.keep_alive_s
        self._greeting = code
        self._greeted.set()

    def _on_answer(self, _client: object, _data: object, mid: int, code: ReasonCode, _: object) -> None:
        if self.limits.qos:  # or paho only says that it has written the message
            self._tell(Answered(mid, str(code) if code.is_failure else None))

    def _on_end(self, _client: object, _data: object, flags: Any, code: ReasonCode, _: object) -> None:
        if flags.is_disconnect_packet_from_server and code is not None and code.is_failure:
            self.end_reason = str(code)


def connect(
    settings: MqttSettings,
    client_id: str,
    tell: Callable[[Event], None],
    will: tuple[str, str] | None = None,
    keep_session: bool = False,
) -> Connection:
    """`tell` is called on paho's thread. `will` is a topic and its retained payload.

    With `keep_session`, the broker sends each QoS 1 message again until the caller has called `ack` on it.
    """

    def attempt(version: MQTTProtocolVersion, qos: int = 1, retain: bool = True) -> Connection:
        connection = Connection(client_id, version, keep_session, tell)
        if will:
            connection.will_set(*will, qos=qos, retain=retain)
        try:
            connection.open(settings)
        except _RefusedError as error:
            # The will goes out before the broker can announce its limits.
            if error.answer == "Retain not supported" and retain:
                return attempt(version, qos, False)
            if error.answer == "QoS not supported" and qos:
                return attempt(version, 0, retain)
            raise
        return connection

    if settings.version:
        return attempt(paho.MQTTv5 if settings.version == "5" else paho.MQTTv311)
    return _in_best_version(attempt, settings, client_id)


def _in_best_version(
    attempt: Callable[[MQTTProtocolVersion], Connection], settings: MqttSettings, client_id: str
) -> Connection:
    """Only MQTT 5 reports a refused message, so it is given up on evidence alone, and silence is none."""
    try:
        return attempt(paho.MQTTv5)
    except _RefusedError as error:
        if error.answer != _WRONG_VERSION:
            raise
    except _HungUpError:
        # So does a broker that restarts. One that lacks MQTT 5 does it again after it has spoken 3.1.1.
        if not _accepts_version_3(settings, client_id):
            raise
        with suppress(_HungUpError):
            return attempt(paho.MQTTv5)
    return attempt(paho.MQTTv311)


def _says_it_lacks_version_5(settings: MqttSettings) -> bool:
    """amqtt, for one, misreads a full CONNECT and waits for more. A bare one it can read, and refuses."""
    probe = Connection("", paho.MQTTv5, False, lambda _: None)
    with suppress(DeviceError):
        probe._dial(settings)
        probe._greeted.wait(CONNECT_TIMEOUT_S)
    probe.close()
    return str(probe._greeting) == _WRONG_VERSION


def _accepts_version_3(settings: MqttSettings, client_id: str) -> bool:
    probe = Connection(f"{client_id}-3", paho.MQTTv311, False, lambda _: None)
    try:
        probe.open(settings)
    except BrokerAwayError:
        return False
    probe.close()
    return True


def _broker(settings: MqttSettings) -> str:
    return "{}:{}".format(*settings.address)


def _send_at_once(_client: object, _data: object, link: Any) -> None:
    """An alert that follows another message would otherwise wait for that one's TCP acknowledgement."""
    link.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
