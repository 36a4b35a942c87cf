"""Checking an answer, in two halves that may run in different processes.

`calling.ask` runs the answer and reports plain values. `judge.judge` compares those with a
`records.Record` of what the solution and the known mistakes gave. `explaining` finds what to say of
a wrong answer, and `feedback` joins the halves for a notebook.
"""
