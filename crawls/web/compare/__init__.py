"""Comparing texts: what changed between two versions, and whether several pages say the same.

It leaves what follows from that to `crawls.changes`.
Read `diffs.py` for the first question, and `likeness.py` for the second.
"""
