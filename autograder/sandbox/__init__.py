"""Run a student's cells where they can do no harm, and bring back plain values.

In the grader:
    steps        runs a notebook's cells and tests, and starts again after one that was stopped
    runners      start the processes for that: forked on Linux, fresh elsewhere
    limits       what a run may use, and the meter that stops it

In the student's process:
    worker       answers the grader's requests
    shell        runs a cell and collects its outputs

Around it:
    confinement  what the process may reach on each system, and the proof that this holds
    linux        Landlock and seccomp
    forkserver   loads the libraries once, then forks and supervises each worker
"""
