"""Finding a page's article: its own text, its headline and its date. It needs only the one page.

It leaves the page's whole text, title and links to `crawls.web.read`.
Read `finding.py` first, then `outline.py`, which the other files all work on.
"""
