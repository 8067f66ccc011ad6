"""What the node tells a grower. Computes on values: no clock, port, database or broker."""
