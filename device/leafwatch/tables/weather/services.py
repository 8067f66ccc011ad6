"""Weather services whose files have codes for headings, and whose units and zone are in their manuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timezone, tzinfo

from leafwatch.tables.weather.headings import heading_words


@dataclass(frozen=True)
class Service:
    """A sign is headings that together give it away. Of two codes for a quantity the first is used."""

    name: str
    signs: Sequence[set[str]]
    codes: Mapping[str, tuple[str, str]]
    zone: tzinfo | None = None
    stamps_end: bool = False


def _codes(**units_and_codes: str) -> dict[str, tuple[str, str]]:
    """From `air_temp_c="C: tt_tu tt_10; F: tmpf"`."""
    groups = (
        (quantity, *group.split(":"))
        for quantity, text in units_and_codes.items()
        for group in text.split(";")
    )
    return {
        heading_words(code): (quantity, unit.strip())
        for quantity, unit, codes in groups
        for code in codes.split()
    }


_SERVICES = (
    Service(
        "DWD",
        [{"stations id", "mess datum"}],
        _codes(
            air_temp_c="C: tt_tu tt_10 tt_std tt",
            rh_pct="%: rf_tu rf_10 rf_std",
            dew_point_c="C: td_10 td_std td",
            rain_mm="mm: r1 rws_10 rs_01",
            wind_ms="m/s: f ff_10",
            wind_direction_deg="deg: d dd_10",
            pressure_hpa="hPa: p0 pp_10 p_std",
            solar_wm2="J/cm2: gs_10 fg_lberg",
        ),
        timezone.utc,
    ),
    Service(
        "KNMI",
        [{"stn", "yyyymmdd", "hh"}, {"stn", "yyyymmdd", "h"}],
        _codes(
            air_temp_c="0.1C: t",
            rh_pct="%: u",
            dew_point_c="0.1C: td",
            rain_mm="0.1mm: rh",
            wind_ms="0.1m/s: fh ff",
            wind_direction_deg="deg: dd",
            pressure_hpa="0.1hPa: p",
            solar_wm2="J/cm2: q",
        ),
        timezone.utc,
        stamps_end=True,
    ),
    Service(
        "Météo-France",
        [{"num poste", "aaaammjjhh"}],
        _codes(
            air_temp_c="C: t",
            rh_pct="%: u",
            dew_point_c="C: td",
            leaf_wet_fraction="min: dhumec",
            rain_mm="mm: rr1",
            wind_ms="m/s: ff",
            wind_direction_deg="deg: dd",
            pressure_hpa="hPa: pstat",
            solar_wm2="J/cm2: glo",
        ),
        timezone.utc,
        stamps_end=True,
    ),
    Service(
        "MeteoSwiss",
        [{"tre200h0"}, {"tre200s0"}],
        _codes(
            air_temp_c="C: tre200h0 tre200s0",
            rh_pct="%: ure200h0 ure200s0",
            rain_mm="mm: rre150h0 rre150z0",
            wind_ms="m/s: fkl010h0 fkl010z0; km/h: fu3010h0 fu3010z0",
            wind_direction_deg="deg: dkl010h0 dkl010z0",
            pressure_hpa="hPa: prestah0 prestas0",
            solar_wm2="W/m2: gre000h0 gre000z0",
        ),
        timezone.utc,
        stamps_end=True,
    ),
    Service(
        "GeoSphere Austria",
        [{"time", "station", "tl", "rf"}],
        _codes(
            air_temp_c="C: tl", rh_pct="%: rf", rain_mm="mm: rr", wind_ms="m/s: ff", solar_wm2="W/m2: cglo"
        ),
    ),
    Service(
        "NASA POWER",
        [{"year", "mo", "dy"}, {"t2m", "rh2m"}],
        _codes(
            air_temp_c="C: t2m",
            rh_pct="%: rh2m",
            dew_point_c="C: t2mdew",
            rain_mm="mm/h: prectotcorr",
            wind_ms="m/s: ws2m ws10m",
            wind_direction_deg="deg: wd2m wd10m",
            pressure_hpa="kPa: ps",
        ),
    ),
    Service(
        "the Iowa Environmental Mesonet",
        [{"station", "tmpf"}, {"station", "tmpc"}],
        _codes(
            air_temp_c="C: tmpc; F: tmpf",
            rh_pct="%: relh",
            dew_point_c="C: dwpc; F: dwpf",
            rain_mm="mm/h: p01m; in/h: p01i",
            wind_ms="kn: sknt; mph: sped",
            wind_direction_deg="deg: drct",
        ),
    ),
    Service(
        "USCRN",
        [{"wbanno", "utc date", "utc time"}],
        _codes(
            air_temp_c="C: t_hr_avg t_calc air_temperature",
            rh_pct="%: rh_hr_avg relative_humidity",
            rain_mm="mm: p_calc precipitation",
            solar_wm2="W/m2: solarad solar_radiation",
        ),
        stamps_end=True,
    ),
    Service(
        "Meteostat",
        [{"temp", "rhum", "prcp"}],
        _codes(
            air_temp_c="C: temp",
            rh_pct="%: rhum",
            rain_mm="mm: prcp",
            wind_ms="km/h: wspd",
            wind_direction_deg="deg: wdir",
            pressure_hpa="hPa: pres",
        ),
    ),
)


def find_service(headings: Sequence[str]) -> Service | None:
    words = set(map(heading_words, headings))
    return next((each for each in _SERVICES if any(sign <= words for sign in each.signs)), None)
