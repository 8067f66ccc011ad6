"""Weather files, plain or as loggers write them. One reader serves `replay` and the trainer."""

from leafwatch.tables.weather.headings import Column, parse_column
from leafwatch.tables.weather.profile import NoZoneError
from leafwatch.tables.weather.reader import read_weather
from leafwatch.tables.weather.record import WeatherRecord

__all__ = ["Column", "NoZoneError", "WeatherRecord", "parse_column", "read_weather"]
