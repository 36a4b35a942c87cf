"""Run a student's cells where they can do no harm, and bring back plain values.

The grader (`runner`, `sandbox`, `meter`) talks to a fork server (`server`, `preload`) that has
imported the libraries once and knows nothing of the course. For each run the server forks a
`keeper`, which forks the confined `child` and ends it when the grader lets go.
"""
