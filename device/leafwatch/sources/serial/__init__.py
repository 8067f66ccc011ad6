"""Serial instruments: a module per protocol, with device profiles as TOML data."""
