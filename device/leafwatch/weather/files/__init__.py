"""Weather files, plain or as loggers write them. One reader serves `replay` and the trainer."""

from leafwatch.weather.files.headings import Column, parse_column
from leafwatch.weather.files.reader import read_weather
from leafwatch.weather.files.record import WeatherRecord

__all__ = ["Column", "WeatherRecord", "parse_column", "read_weather"]
