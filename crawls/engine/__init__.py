"""Running crawls: leasing hosts, keeping their pace, and the threads that fetch and read.

It leaves parsing to `crawls.web`, and what is written to the database to `crawls.storage`.
Read `slice.py` first, then `visitor.py` for what a thread does, then `batch.py` for the transaction.
"""
