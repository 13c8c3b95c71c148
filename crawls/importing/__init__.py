"""Importing pages and records from exports, WARC archives and an older crawler's table.

It leaves reading and storing a page to the same code that a crawl uses.
Read `storing.py` first. `sources.py` reads the files.
"""
