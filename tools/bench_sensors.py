"""Times one checked reading of each protocol, against its simulator on a pseudo-terminal.

A pseudo-terminal has no wire, so this is the node's own cost; the simulator's thread is not in the CPU time.
"""

import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from statistics import median

from leafwatch.sim.instruments import simulator_for
from leafwatch.sources.serial.bus import Bus
from leafwatch.sources.serial.settings import SensorSettings

READS = 2000
IDLE_S = 2


def measure(profile: str) -> str:
    planned = SensorSettings(name="bench", profile=profile, port=Path())
    with simulator_for([planned]) as device:
        sensor = planned.model_copy(update={"port": Path(device.port)})
        with closing(Bus([sensor])) as bus:
            walls, cpu_before = [], time.thread_time()
            for _ in range(READS):
                started = time.perf_counter()
                bus.read(sensor, datetime.now(timezone.utc))
                walls.append(time.perf_counter() - started)
            cpu_ms = 1000 * (time.thread_time() - cpu_before) / READS
            idle_before = time.process_time()
            time.sleep(IDLE_S)
            idle_pct = 100 * (time.process_time() - idle_before) / IDLE_S
    return f"{profile:16}{1000 * median(walls):10.2f}{cpu_ms:10.2f}{idle_pct:12.3f}"


if __name__ == "__main__":
    print(f"{'profile':16}{'median ms':>10}{'CPU ms':>10}{'idle CPU %':>12}")
    for name in ("renke-rs-ym", "sensecap-s700", "atmos-41", "davis-vantage"):
        print(measure(name))
