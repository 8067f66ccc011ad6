"""Following every node on a broker."""
