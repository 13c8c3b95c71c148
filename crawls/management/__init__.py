"""The `export` command. It leaves the rows to `crawls.reports`; read `commands/export.py`."""
