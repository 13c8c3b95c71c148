"""Crawling: sites, the crawls over them, and the pages and records that those store.

It leaves searching to `search`, and settings, sign-in and the API to `webcrawl`.
Read `control.py` first: it starts and steers crawls. docs/architecture.md says what each folder is for.
"""

from crawls.released import names

names.install()
