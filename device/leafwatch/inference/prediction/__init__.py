"""Models that answer from a row of values: severity forecasts and survey scores."""
