"""A site's rules at work: which links they choose, and which records they take from a page.

It leaves checking the rules to `crawls.options`, and storing the records to `crawls.storage`.
Read `apply.py` first.
"""
