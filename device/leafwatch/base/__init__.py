"""What every part needs: errors, time, units, durable files and settings."""
