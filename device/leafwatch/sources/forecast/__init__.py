"""The weather forecast, from MET Norway or Open-Meteo."""
