"""Models that answer from a row of values: severity predictions and survey scores."""
