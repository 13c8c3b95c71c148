"""The pages for people who crawl: sites, crawls, changes, rules and records.

They leave the work to `crawls.sites` and `crawls.control`, and the search page to `search`.
Read `crawls.py` first. `access.py` says who may open what.
"""
