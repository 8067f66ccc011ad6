"""The published infection models, a module each. Their numbers are in `../diseases.toml`."""
