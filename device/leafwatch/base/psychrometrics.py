"""Moist air, by the Magnus formula over water."""

from math import exp, log

_A, _B_C, _ZERO_C_KPA = 17.625, 243.04, 0.61094
_LATENT_HEAT_J_KG = 2.45e6
_VAPOUR_J_KG_K = 461.5


def saturation_kpa(temp_c: float) -> float:
    return _ZERO_C_KPA * exp(_A * temp_c / (_B_C + temp_c))


def dew_point_c(temp_c: float, rh_pct: float) -> float:
    gamma = log(max(rh_pct, 0.1) / 100) + _A * temp_c / (_B_C + temp_c)
    return _B_C * gamma / (_A - gamma)


def vpd_kpa(temp_c: float, rh_pct: float) -> float:
    """Vapour pressure deficit: how much more water the air could hold."""
    return saturation_kpa(temp_c) * (1 - rh_pct / 100)


def humidity_deficit_g_m3(temp_c: float, rh_pct: float) -> float:
    return 1e6 * vpd_kpa(temp_c, rh_pct) / (_VAPOUR_J_KG_K * (temp_c + 273.15))


def transpiration_mm_h(solar_wm2: float, deficit_kpa: float, leaf_area_index: float = 2) -> float:
    """Baille's formula (1994), with coefficients for greenhouse cucumber (Medrano et al. 2005)."""
    by_sun = 0.24 * (1 - exp(-0.63 * leaf_area_index)) * solar_wm2
    by_air = 30 * leaf_area_index * deficit_kpa
    return (by_sun + by_air) * 3600 / _LATENT_HEAT_J_KG
