"""The pages that people read: a student's feedback, the class report and the marker's view.

All of them are filled in by `rendering`, which escapes every value. Only `prose` and `mathml`
make markup out of text.
"""
