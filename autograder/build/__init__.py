"""From a master to the lab's description, its notebooks and its rows in the gradebook."""
