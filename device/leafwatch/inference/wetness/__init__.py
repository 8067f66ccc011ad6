"""Models that estimate leaf wetness from the weather."""
