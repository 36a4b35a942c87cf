"""Grades on their way out: the plain CSV, and the sheets of Canvas, Moodle and Blackboard."""
