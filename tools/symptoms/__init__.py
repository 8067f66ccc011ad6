"""Trains the `symptoms` model, whose body is also the start of every other leaf model."""
