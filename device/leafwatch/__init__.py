"""The node: reads sensors and cameras, judges infection risk and leaves, publishes alerts."""
