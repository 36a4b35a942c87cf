"""Run each submission, judge what it gives, and save the marks. Begin with `pipeline`."""
