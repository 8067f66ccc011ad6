"""From a photo's bytes to a verdict, and from a camera's verdicts to symptoms and faults."""
