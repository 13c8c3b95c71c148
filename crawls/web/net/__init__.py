"""Fetching: from a request to the bytes of its answer, with proxies, cookies, sign-ins and the address check.

It leaves pacing and retries to `crawls.engine`, and the meaning of the bytes to `crawls.web.read`.
Read `fetch.py` first.
"""
