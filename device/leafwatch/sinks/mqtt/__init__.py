"""Publishes records to a broker, and announces the node to Home Assistant."""
