"""Quantities, hours and leaf wetness. Computes on values: no clock, port, database or broker."""
