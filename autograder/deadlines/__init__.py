"""Due dates, extensions and the late policy, and what lateness costs under them."""
