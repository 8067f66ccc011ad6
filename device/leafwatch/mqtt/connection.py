"""One connection to the broker, from CONNECT to its end.

Each connection gets a new paho client. paho would otherwise resend its own queue beside our outbox, and its
callbacks only pass events on, so that nothing of ours can raise on its thread.
"""

import logging
import math
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from socket import IPPROTO_TCP, TCP_NODELAY
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from leafwatch.base.errors import DeviceError
from leafwatch.mqtt.settings import MqttSettings

CONNECT_TIMEOUT_S = 10
SESSION_KEPT_S = 7 * 86400

log = logging.getLogger(__name__)

# Silence from one of these is a crowd of nodes after a restart, which giving up early would only swell.
_have_spoken_version_5: set[tuple[str, int]] = set()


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


class _WrongVersionError(DeviceError):
    pass


class Connection(paho.Client):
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
        self._keep_session = keep_session
        self._tell = tell
        self._greeting: ReasonCode | None = None
        self._greeted = threading.Event()
        self.on_connect = self._on_greeting
        self.on_socket_open = _send_at_once
        self.on_publish = lambda _client, _data, mid, code, _properties: tell(
            Answered(mid, str(code) if code.is_failure else None)
        )
        self.on_message = lambda _client, _data, message: tell(
            Received(message.topic, bytes(message.payload), message.retain, message.mid)
        )

    @property
    def hears_of_refusals(self) -> bool:
        return self.protocol == paho.MQTTv5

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
        broker = "The broker at {}:{}".format(*settings.address)
        if settings.username:
            self.username_pw_set(
                settings.username, settings.password.get_secret_value() if settings.password else None
            )
        began = time.monotonic()
        try:
            if settings.uses_tls:
                self.tls_set_context(_tls_context(settings))
            self.connect(*settings.address, keepalive=60, **self._session_options())
        except ssl.SSLCertVerificationError as error:
            raise DeviceError(
                f"{broker} has a certificate that is not trusted ({error.verify_message}); "
                "check `host` and the clock, or name its authority in `ca_file`"
            ) from None
        except (OSError, UnicodeError) as error:
            raise DeviceError(
                f"{broker} cannot be reached ({error}); check `host`, `port` and `tls`"
            ) from None
        # Some 3.1.1 brokers meet MQTT 5 with silence. The TCP handshake shows how long an answer may take.
        may_fall_back = self.protocol == paho.MQTTv5 and settings.version is None
        may_fall_back &= settings.address not in _have_spoken_version_5
        patience_s = 2 + 10 * (time.monotonic() - began) if may_fall_back else math.inf
        self.loop_start()
        self._greeted.wait(min(patience_s, CONNECT_TIMEOUT_S))
        greeting = self._greeting
        if greeting is not None and not greeting.is_failure:
            if self.protocol == paho.MQTTv5:
                _have_spoken_version_5.add(settings.address)
            return
        self.close()
        if greeting is None or greeting == "Unsupported protocol version":
            raise _WrongVersionError(f"{broker} does not answer in MQTT; check `port` and `tls`")
        raise DeviceError(f"{broker} refuses the connection ({greeting}); check `username` and `password`")

    def close(self) -> None:
        self.disconnect()
        self.loop_stop()

    def _session_options(self) -> dict[str, Any]:
        if self.protocol != paho.MQTTv5:
            return {}
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.SessionExpiryInterval = SESSION_KEPT_S if self._keep_session else 0
        # Or Mosquitto sends 20 at a time, and drops what passes 1,000 in its queue.
        properties.ReceiveMaximum = 65535
        return {"clean_start": not self._keep_session, "properties": properties}

    def _on_greeting(
        self, _client: object, _data: object, _flags: object, code: ReasonCode, _: object
    ) -> None:
        self._greeting = code
        self._greeted.set()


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

    def attempt(version: MQTTProtocolVersion) -> Connection:
        connection = Connection(client_id, version, keep_session, tell)
        if will:
            connection.will_set(*will, qos=1, retain=True)
        connection.open(settings)
        return connection

    if settings.version:
        return attempt(paho.MQTTv5 if settings.version == "5" else paho.MQTTv311)
    # Twice, so that a broker caught while it restarts does not cost us MQTT 5's word of a refusal.
    for _ in range(2):
        try:
            return attempt(paho.MQTTv5)
        except _WrongVersionError:
            continue
    return attempt(paho.MQTTv311)


def _send_at_once(_client: object, _data: object, link: Any) -> None:
    """An alert that follows another message would otherwise wait for that one's TCP acknowledgement."""
    link.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise OSError(f"`ca_file`, `cert_file` or `key_file` cannot be used: {error}") from None
    return context
