"""What the commands share: starting up, turning flags into a site, and crawling in the terminal with a log.

It leaves the commands themselves to `webcrawl.management`, and declaring the options to `crawls.options`.
Read `entry.py` first: every command starts there.
"""
