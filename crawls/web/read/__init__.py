"""Reading: from bytes to a page's text, title, date and links. This runs in the child processes.

It makes no request, and leaves a site's rules and records to `crawls.web.scrape`.
Read `extract.py` first. `documents.py` has a reader for each type of file.
"""
