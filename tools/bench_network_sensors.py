"""The CPU that a running node takes for 100 Zigbee2MQTT sensors in ten blocks, on a real Mosquitto.

The node also publishes each reading to that broker. The readings are synthetic.
"""

import json
import random
import socket
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path

from paho.mqtt import client as paho
from processes import cpu_ms

SENSORS, BLOCKS = 100, 10
MEASURED_S = 60


def configuration(port: int) -> str:
    sections = [f'[node]\nid = "bench"\nsetting = "greenhouse"\n[mqtt]\nhost = "127.0.0.1"\nport = {port}']
    sections += ['[[crops]]\nname = "tomato"', *(f'[[blocks]]\nname = "b{each}"' for each in range(BLOCKS))]
    sections += [
        f'[[sensors]]\nname = "s{each}"\nblock = "b{each % BLOCKS}"\n'
        f'profile = "zigbee2mqtt"\ntopic = "z/{each}"'
        for each in range(SENSORS)
    ]
    return "\n".join(sections)


def report(client: paho.Client, every_s: float, for_s: float) -> None:
    """Each sensor in turn, evenly spread."""
    began = time.monotonic()
    for number in range(round(SENSORS * for_s / every_s)):
        fields = {
            "temperature": round(random.gauss(18, 0.3), 2),
            "humidity": round(random.gauss(70, 1), 2),
            "linkquality": random.randrange(255),
            "last_seen": datetime.now(timezone.utc).isoformat(),
        }
        client.publish(f"z/{number % SENSORS}", json.dumps(fields))
        time.sleep(max(0, began + (number + 1) * every_s / SENSORS - time.monotonic()))


def main(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "node.toml").write_text(configuration(port))
    command = [sys.executable, "-m", "leafwatch", "run", "--config", folder / "node.toml"]
    heard: list[str] = []
    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: heard.append(message.topic)
    with (
        subprocess.Popen(["mosquitto", "-p", str(port)], stderr=subprocess.DEVNULL) as broker,
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as node,
    ):
        try:
            time.sleep(1)
            client.connect("127.0.0.1", port)
            client.subscribe("leafwatch/bench/sensor/#")
            client.loop_start()
            while len(set(heard)) < SENSORS:
                assert node.poll() is None, "the node did not start"
                report(client, every_s=2, for_s=2)
            for every_s in (60, 10):
                if every_s < 60:  # a fast sensor's first messages are not merged, so they are sent ahead
                    report(client, every_s=0.5, for_s=20)
                time.sleep(3)
                before_ms, before_count = cpu_ms(node.pid), len(heard)
                report(client, every_s, MEASURED_S)
                share = (cpu_ms(node.pid) - before_ms) / MEASURED_S / 10
                published = len(heard) - before_count
                print(
                    f"Each reports every {every_s} s: {share:.2f} % of a core; {published} readings published"
                )
        finally:
            node.terminate()
            broker.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
