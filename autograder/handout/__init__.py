"""Labs on their way to students: as a bundle to install, or through nbgrader's exchange."""
