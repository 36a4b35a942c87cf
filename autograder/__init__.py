"""The instructor's side of labkit: build labs, grade a class, return marks."""
