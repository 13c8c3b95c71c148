"""What several benchmarks need: sites to crawl, queries with their right answers, and an empty product.

It leaves measuring to the benchmarks, and starting processes to `tests.support`.
Read `sites.py` first.
"""
