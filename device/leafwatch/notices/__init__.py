"""What a person is told, and when. It computes on values, for the live node and for a replay."""
