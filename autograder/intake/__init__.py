"""From what arrives to a notebook that can be run. No code of a student's runs here.

`collecting` sorts a folder or an LMS's zip by student, `reading` finds the lab among one student's
files, and `rebuilding` joins the student's code and prose to the lab's own cells.
"""
