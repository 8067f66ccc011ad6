"""A block's weather at this moment, from the readings that are still fresh."""

from datetime import datetime
from typing import NamedTuple

from leafwatch.agronomy.condensation import dew_margin_c
from leafwatch.base.psychrometrics import dew_point_c, vpd_kpa
from leafwatch.config.blocks import BlockConfig
from leafwatch.records.fault import fault_key
from leafwatch.records.hour import Sample, gather_hour
from leafwatch.records.notice import PLATE_FAULT
from leafwatch.records.status import Status
from leafwatch.text.wording import Wording


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""


def conditions(block: BlockConfig, status: Status, now: datetime, words: Wording) -> list[Tile]:
    """The sensors are weighed against each other as they are for the block's hours."""
    if not block.sensors:
        return []
    readings = ((sensor.name, status.readings.get(sensor.name)) for sensor in block.sensors)
    samples = [Sample(now, name, each.values) for name, each in readings if each and each.is_fresh(now)]
    weather = gather_hour(now, samples)
    air_c, rh_pct = weather.air_temp_c, weather.rh_pct
    leaf_c = min(
        (each.values["leaf_temp_c"] for each in samples if "leaf_temp_c" in each.values), default=None
    )
    tiles = [
        _wetness(block.name, status, weather.sensor_wet, words)
        if samples
        else Tile(words.text("Leaves"), words.text("Unknown")),
        Tile(
            words.text("Air"),
            words.text("Unknown") if air_c is None else words.temp(air_c),
            "" if leaf_c is None else words.text("leaves {leaf_c}", leaf_c=leaf_c),
        ),
    ]
    if air_c is None or not rh_pct:
        return [
            *tiles,
            Tile(words.text("Humidity"), words.text("Unknown") if rh_pct is None else f"{rh_pct:.0f} %"),
        ]
    margin_c = dew_margin_c(air_c, rh_pct, leaf_c)
    if margin_c < 0.05:
        margin = words.text("dew is forming")
    elif leaf_c is not None and leaf_c < air_c:
        margin = words.text("{margin_c:change} below the leaves", margin_c=margin_c)
    else:
        margin = words.text("{margin_c:change} below the air", margin_c=margin_c)
    return [
        *tiles,
        Tile(words.text("Humidity"), f"{rh_pct:.0f} %", f"VPD {words.amount(vpd_kpa(air_c, rh_pct), 'kPa')}"),
        Tile(words.text("Dew point"), words.temp(dew_point_c(air_c, rh_pct)), margin),
    ]


def _wetness(block: str | None, status: Status, is_wet: bool | None, words: Wording) -> Tile:
    """While the node estimates wetness it has no sensor, or one that it does not believe."""
    hour = next((each.hour for each in status.blocks if each.name == block), None)
    if hour and hour.wetness_source == "estimated" and hour.wet is not None:
        return Tile(
            words.text("Leaves"),
            words.text("Wet") if hour.wet else words.text("Dry"),
            words.text("estimated, last hour"),
        )
    if is_wet is None:
        return Tile(words.text("Leaves"), words.text("Unknown"))
    if fault_key(PLATE_FAULT, block) in status.faults:
        note = words.text("by a sensor in doubt")
    elif hour and hour.wet is not None and hour.wet != is_wet:
        note = (
            words.text("now; wet in the last hour") if hour.wet else words.text("now; dry in the last hour")
        )
    else:
        note = words.text("measured")
    return Tile(words.text("Leaves"), words.text("Wet") if is_wet else words.text("Dry"), note)
