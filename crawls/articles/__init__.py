"""Keeping stored pages' articles right: learning each site's template, and finding articles again from stored HTML.

It leaves judging one page to `crawls.web.article`, and it never makes a page count as changed.
Read `refreshing.py` first.
"""
