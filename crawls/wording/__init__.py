"""What a reader is told: the names of outcomes, the advice for each, and reasons in the reader's language.

It leaves the list of reasons to `crawls.web.reasons`, because the child processes make them too.
Read `reasons.py` first.
"""
