"""From a lab's master to its notebooks and recorded expectations."""
