"""What sensors measure: each quantity's name, unit and believable range, and how an hour sums it up."""

from dataclasses import dataclass
from typing import Literal

Units = Literal["metric", "us"]


@dataclass(frozen=True)
class Quantity:
    label: str
    unit: str
    lowest: float
    highest: float
    over_hour: Literal["mean", "sum", "direction"] = "mean"
    # A sound sensor strays this far past the end of its scale, and is brought back to it.
    overshoot: float = 0


QUANTITIES = {
    "air_temp_c": Quantity("Air temperature", "°C", -60, 70),
    "rh_pct": Quantity("Relative humidity", "%", 0, 100, overshoot=10),
    "leaf_temp_c": Quantity("Leaf temperature", "°C", -60, 80),
    "leaf_wetness_pct": Quantity("Leaf wetness", "%", 0, 100, overshoot=5),
    # The sensor's wet-or-dry call: 0 or 1 in one reading, the wet share of a longer interval.
    "leaf_wet_fraction": Quantity("Share of time wet", "", 0, 1, overshoot=0.2),
    "rain_mm": Quantity("Rain", "mm", 0, 500, "sum"),
    "wind_ms": Quantity("Wind", "m/s", 0, 90),
    "wind_direction_deg": Quantity("Wind direction", "°", 0, 360, "direction"),
    "solar_wm2": Quantity("Solar radiation", "W/m²", 0, 1800, overshoot=30),
    "pressure_hpa": Quantity("Air pressure", "hPa", 300, 1150),
}
