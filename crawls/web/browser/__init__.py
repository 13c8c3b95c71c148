"""Pages as Chromium builds them, and lists as a person turns them.

The browser has no network: `crawls.web.net` makes every request for it. What runs inside a page is in `scripts/`.
Read `rendering.py` first, and then `tab.py`.
"""
