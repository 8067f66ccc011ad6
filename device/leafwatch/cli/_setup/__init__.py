"""The parts of `leafwatch init` and `leafwatch install`."""
