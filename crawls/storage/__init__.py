"""Storing what a crawl has read: visits and their outcomes, pages, links and records.

Everything here runs in its caller's transaction, and makes no request. What would rewrite or remove a page or a
record is left to `crawls.changes`. Read `results.py` first, then `frontier.py`.
"""
