"""The life of a change: it is staged, then approved or held, then applied, and its consumers are told.

It leaves new pages and records to `crawls.storage`, and what a consumer does with a change to that consumer.
Read `applying.py` first, then `staging.py` and `holding.py`.
"""
