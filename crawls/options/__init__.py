"""A site's options and rules: what there is, and how each is checked.

It leaves saving them to `crawls.sites`, and acting on them to `crawls.engine`.
Read `site_options.py` first. The form, the flags, the site file and the API are all made from it.
"""

from crawls.options.site_options import DEFAULTS, FETCHING, SPECS, Options, flag

__all__ = ["DEFAULTS", "FETCHING", "SPECS", "Options", "flag"]
