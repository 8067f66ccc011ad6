"""The workstation: trains, compares, exports and verifies the models that the node runs."""
