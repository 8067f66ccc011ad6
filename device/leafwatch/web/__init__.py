"""The page that the node serves."""
