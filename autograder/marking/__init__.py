"""Marks given by people, and the scores that follow from all the marks together."""
