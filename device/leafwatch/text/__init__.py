"""Every sentence for a grower, in the reader's language, units and time zone."""
