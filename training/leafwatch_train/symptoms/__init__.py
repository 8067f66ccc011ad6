"""Trains the default camera model, `symptoms`, and the large network that takes its second looks."""
