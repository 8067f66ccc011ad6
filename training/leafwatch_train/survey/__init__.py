"""Scores an orchard's risk from a survey of sites."""
