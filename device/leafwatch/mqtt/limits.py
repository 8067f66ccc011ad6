"""What a broker says, as it accepts a connection, that it will take."""

from dataclasses import dataclass

from paho.mqtt.properties import Properties

# Also where the broker names no number, as under 3.1.1 it cannot. HiveMQ hangs up on an eleventh.
MOST_IN_FLIGHT = 10
# A PUBLISH's type, longest length field, topic length, packet id and empty properties.
_HEADER_BYTES = 1 + 4 + 2 + 2 + 1


@dataclass(frozen=True)
class Limits:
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
