"""Telling people when what they care about appears or changes.

It is one more consumer of changes, and nothing in `crawls` or `search` knows of it. Read `models.py` first.
`news` notes what crawls brought and matches it with the watches, which gives reports. `messages` words a report,
and `delivery` sends it to the watch's `channels`, through Apprise in a child process (`notifier`).
"""
