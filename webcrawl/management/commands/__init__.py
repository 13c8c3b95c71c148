"""One file for each command, under the command's name. `export` is in `crawls`, and those that search in `search`.

A command only reads its arguments and reports. It leaves the work to `webcrawl.cli`, `webcrawl.runtime` and the apps.
Read `crawl.py` first. A new command also needs a line in `webcrawl/cli/usage.py`.
"""
