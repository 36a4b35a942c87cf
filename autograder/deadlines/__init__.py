"""Due dates, extensions and the late policy."""
