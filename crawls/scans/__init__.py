"""Recognising the text of scans, behind the crawl.

A crawl stores a page without that text, and queues the file. A worker then recognises it a page at a time, and adds the
text to the page. A page's digests never include that text, so adding it is no change.
Read `recognising.py` first. `crawls.web.formats.ocr` does the recognition itself.
"""
