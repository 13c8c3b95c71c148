"""Being signed in for a whole crawl: through a site's form, or with cookies from the user's own browser.

It leaves Basic and Digest to `crawls.web.net.passwords`. Read `by_form.py` first.
"""
