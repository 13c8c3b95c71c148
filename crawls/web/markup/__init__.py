"""Parsing HTML, and taking its visible text and what it says about itself.

It leaves what becomes of a page to `crawls.web.read`, and which part is its own to `crawls.web.article`.
Read `text.py` first.
"""
