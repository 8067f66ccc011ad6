"""Wetness estimators that come from a model file."""

from datetime import tzinfo

from leafwatch.settings import Setting
from leafwatch.weather.wetness import Estimator, rule_estimator


def load_estimator(model: str | None, setting: Setting, zone: tzinfo) -> Estimator:
    return rule_estimator(setting)
