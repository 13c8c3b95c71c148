"""A site's options and rules: what there is, and how each is checked.

It leaves saving them to `crawls.sites`, and acting on them to `crawls.engine`.
Read `site_options.py` first. The form, the flags, the site file and the API are all made from it.
`checks.py` checks single values, `rule_checks.py` checks rules, and `fields.py` makes form fields of both.
"""

from crawls.options.site_options import DEFAULTS as DEFAULTS
from crawls.options.site_options import FETCHING as FETCHING
from crawls.options.site_options import SPECS as SPECS
from crawls.options.site_options import Options as Options
from crawls.options.site_options import as_written as as_written
from crawls.options.site_options import defaults_for as defaults_for
from crawls.options.site_options import flag as flag
