"""Simulated instruments on pseudo-terminals."""
