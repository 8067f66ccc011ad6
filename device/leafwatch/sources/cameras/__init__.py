"""Where photos come from: a module per kind of source."""
