"""A reader for each format of document. Each takes bytes and gives a `Document`, and may raise any error.

`crawls.web.read.documents` chooses among them, and loads one only when such a file turns up.
Read `document.py` first, and then `detection.py`.
"""
