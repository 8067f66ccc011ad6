"""A node on a fast clock that prints its time as it goes, for a test to kill."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

from leafwatch.sim.weather import synthetic_weather
from tests.site import SCAB, Site, folder_camera, mqtt, sensors, three_blocks

if __name__ == "__main__":
    site = Site(Path(sys.argv[1]), datetime.fromisoformat(sys.argv[2]))
    site.weather = lambda time: synthetic_weather(time, wet_every_days=3)
    with site.bus:
        broker = mqtt(sys.argv[3], "backlog_per_s = 500")
        site.configure(broker, three_blocks(sensors(site.bus.port, timeout_s=5), folder_camera()), SCAB)
        print(site.clock.now().isoformat(), flush=True)
        with site.running():
            while True:
                # Said first, so that the next life never starts before this one's end.
                print((site.clock.now() + timedelta(minutes=10)).isoformat(), flush=True)
                site.wait(minutes=10)
