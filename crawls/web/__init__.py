"""The web as a browser sees it: URLs, fetching, robots.txt and reading pages. Nothing here uses Django."""

# The name that robots.txt and robots meta tags know this crawler by.
PRODUCT = "Webcrawl"
