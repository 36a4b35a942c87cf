"""Set due dates, extensions and the late policy, and say what they come to."""
