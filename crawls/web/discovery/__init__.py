"""Finding where a page leads, without running its scripts: its links, those in its scripts, and its lists' pages.

This runs in the child processes. It leaves judging a URL to `crawls.web.links`, and pressing buttons to
`crawls.web.browser`. Read `finding.py` first.
"""
