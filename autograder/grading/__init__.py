"""Grade submissions: `batch.grade_batch` for a course, `single.grade_file` for one file alone."""
