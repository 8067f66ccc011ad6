"""The real node, with simulated instruments and an embedded broker, on a fast clock."""
