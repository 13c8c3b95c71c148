"""A reader for each format of document. Each takes bytes and gives a `Document`, and may raise any error.

`crawls.web.read.documents` loads them only when a document turns up. Read `readers.py` first.
"""
