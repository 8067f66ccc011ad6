"""Sets a sensor up: its address, where that cannot leave two devices on one, and its wet threshold."""

from collections.abc import Sequence
from contextlib import closing, suppress
from statistics import median

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.sources.serial.modbus import READ_HOLDING, WRITE_REGISTER, Modbus, RefusedError, Request
from leafwatch.sources.serial.port import NoAnswerError, Port
from leafwatch.sources.serial.profile import checked_address
from leafwatch.sources.serial.scan import is_modbus_device
from leafwatch.sources.serial.sdi12 import Sdi12, parse_acknowledgement, parse_identity
from leafwatch.sources.serial.settings import SensorSettings

# Dew starts as a faint film, and a missed wet hour costs more than a false one: stay near the dry end.
_SHARE_OF_RISE = 0.2
_SMALLEST_RISE_PCT = 2


def wet_threshold(dry: Sequence[float], wet: Sequence[float]) -> float:
    """The threshold, from readings dry and then misted: near the dry end, but clear of its scatter."""
    rise = median(wet) - max(dry)
    scatter = max(dry) - min(dry)
    if rise < max(_SMALLEST_RISE_PCT, 2 * scatter):
        raise InputError(
            f"the sensor read {min(dry):g} to {max(dry):g} % dry and {median(wet):g} % wet, too close to "
            "tell apart; let it dry fully and try again, and check that the profile is this sensor's"
        )
    return round(max(dry) + max(_SHARE_OF_RISE * rise, scatter), 1)


def set_address(sensor: SensorSettings, address: str) -> bool:
    """True if the device answers there now; False if it will once its power has been off."""
    device = sensor.device
    if device.protocol != "sdi-12" and device.address_register is None:
        raise InputError(
            f"the profile {sensor.profile} does not say how to set an address; use the maker's tool"
            + (", or add address_register to a profile of your own" if device.protocol == "modbus" else "")
        )
    moved = sensor.model_copy(update={"address": checked_address(device.protocol, address)})
    if moved.bus_address == sensor.bus_address:
        raise InputError(f"the old and the new address are both {moved.bus_address}; choose another")
    with closing(Port(sensor.port)) as port:
        port.open(*sensor.framing)
        if device.address_register is not None:
            return _move_modbus(Modbus(port), sensor, device.address_register, int(moved.bus_address))
        _move_sdi12(Sdi12(port), sensor, moved)
        return True


def _move_modbus(modbus: Modbus, sensor: SensorSettings, register: int, new: int) -> bool:
    old, wait_s = int(sensor.bus_address), sensor.answer_s
    modbus.read(sensor)
    # On a device of another make, this register could hold anything. One that a pending change left is fine.
    stored = modbus.ask(Request(old, READ_HOLDING, register, 1), wait_s)[0]
    if stored not in (old, new):
        raise DeviceError(
            f"{sensor.port}: register {register} holds {stored}, not {old}, so nothing was written; "
            "switch the device off and on, and check that the profile is its own"
        )
    if is_modbus_device(modbus, new, wait_s):
        raise _taken(sensor, str(new))
    modbus.write(Request(old, WRITE_REGISTER, register, new), wait_s)
    for address in (new, old):
        with suppress(NoAnswerError, RefusedError):
            if modbus.ask(Request(address, READ_HOLDING, register, 1), wait_s) == (new,):
                return address == new
    raise DeviceError(
        f"{sensor.port}: the device did not confirm address {new}; "
        "switch it off and on, and look for it with `leafwatch sensors scan`"
    )


def _move_sdi12(sdi12: Sdi12, sensor: SensorSettings, moved: SensorSettings) -> None:
    sdi12.start()
    sdi12.ask(sensor, "I", parse_identity)
    try:
        sdi12.ask(moved, "", parse_acknowledgement)
    except NoAnswerError as error:
        if error.is_garbled:
            raise
    else:
        raise _taken(sensor, moved.bus_address)
    sdi12.change_address(sensor, moved.bus_address)
    sdi12.ask(moved, "", parse_acknowledgement)


def _taken(sensor: SensorSettings, address: str) -> InputError:
    return InputError(f"{sensor.port}: another device has address {address}; choose a free one")
