"""Sensors that report by themselves, over MQTT or HTTP, with device profiles as TOML data."""
