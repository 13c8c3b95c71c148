"""The web as a browser sees it. This folder has what its subfolders share: URLs, links, outcomes and reasons.

Nothing here uses Django or the database, so that the child processes start quickly.
Read `types.py` first, for what the steps hand to each other, and then `read_step.py`.
"""

# The name that robots.txt and robots meta tags know this crawler by.
PRODUCT = "Webcrawl"
