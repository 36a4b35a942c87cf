"""The student's side: the `labkit` command, the working folder, corrections and progress."""
