"""Where readings and photos come from."""
