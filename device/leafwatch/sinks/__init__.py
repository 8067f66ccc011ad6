"""Where records are delivered."""
