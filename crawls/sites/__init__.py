"""Making, editing, trying and deleting sites, from a form, a file or a list of URLs.

It leaves declaring the options to `crawls.options`, and starting a crawl to `crawls.control`.
Read `saving.py` first: every way of saving a site goes through it.
"""
