"""The weather at this moment, from the readings that are still fresh."""

from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from leafwatch.base.psychrometrics import dew_point_c, vpd_kpa
from leafwatch.node.services import Services


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""


def conditions(node: Services, now: datetime) -> list[Tile]:
    series: dict[str, list[float]] = {}
    for sensor in node.config.sensors:
        if (reading := node.status.current.readings.get(sensor.name)) and reading.is_fresh(now):
            for name, value in reading.values.items():
                series.setdefault(name, []).append(value)
    mean = {name: fmean(values) for name, values in series.items()}
    air_c, rh_pct, leaf_c = mean.get("air_temp_c"), mean.get("rh_pct"), mean.get("leaf_temp_c")
    tiles = [
        _wetness(node, mean.get("leaf_wet_fraction")),
        Tile(
            "Air",
            "Unknown" if air_c is None else f"{air_c:.1f} °C",
            "" if leaf_c is None else f"leaves {leaf_c:.1f} °C",
        ),
    ]
    if air_c is None or not rh_pct:
        return [*tiles, Tile("Humidity", "Unknown" if rh_pct is None else f"{rh_pct:.0f} %")]
    dew_c = dew_point_c(air_c, rh_pct)
    margin_c = (air_c if leaf_c is None else leaf_c) - dew_c
    margin = f"{margin_c:.1f} °C below the {'air' if leaf_c is None else 'leaves'}"
    return [
        *tiles,
        Tile("Humidity", f"{rh_pct:.0f} %", f"VPD {vpd_kpa(air_c, rh_pct):.2f} kPa"),
        Tile("Dew point", f"{dew_c:.1f} °C", margin if margin_c >= 0.05 else "dew is forming"),
    ]


def _wetness(node: Services, wet_share: float | None) -> Tile:
    """While the node estimates wetness it has no sensor, or one that it does not believe."""
    summary = node.status.current.blocks[0].hour
    if summary and summary.wetness_source == "estimated" and summary.wet is not None:
        return Tile("Leaves", "Wet" if summary.wet else "Dry", "estimated, last hour")
    if wet_share is None:
        return Tile("Leaves", "Unknown")
    return Tile("Leaves", "Wet" if wet_share >= 0.5 else "Dry", "measured")
