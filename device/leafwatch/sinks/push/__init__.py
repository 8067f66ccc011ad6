"""Push to phones and other services, through Apprise."""
