"""Infection models and forecasts. Computes on values: no clock, port, database or broker."""
