"""The simulator that fits some configured sensors."""

from collections.abc import Sequence

from leafwatch.sim.davis import VantageConsole
from leafwatch.sim.lines import Board
from leafwatch.sim.modbus import ModbusBus, ModbusDevice
from leafwatch.sim.sdi12 import Sdi12Bus
from leafwatch.sim.terminal import Conditions, Simulator
from leafwatch.sources.serial.settings import SensorSettings


def simulator_for(sensors: Sequence[SensorSettings], conditions: Conditions = dict) -> Simulator:
    """The sensors share one port, and so one protocol."""
    device = sensors[0].device
    if device.protocol == "modbus":
        bus = ModbusBus({})
        for sensor in sensors:
            bus.devices.append(ModbusDevice(int(sensor.bus_address), sensor.profile, conditions))
            bus.devices[-1].baud = sensor.framing[0]
        return bus
    if device.protocol == "sdi-12":
        return Sdi12Bus({sensor.bus_address: sensor.device for sensor in sensors}, conditions)
    return (
        VantageConsole(conditions) if device.protocol == "davis" else Board(device, conditions, every_s=0.5)
    )
