"""What passes between the course and an LMS: grades, rosters, times, feedback."""
