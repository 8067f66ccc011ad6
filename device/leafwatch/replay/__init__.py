"""A weather file through the node's own logic."""
