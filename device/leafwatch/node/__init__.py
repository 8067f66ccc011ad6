"""The daemon's wiring: workers, schedule, clock and shutdown."""
