"""The project that joins the apps: settings, the URL map, the Celery app, sign-in, rate limits, the API and commands.

It leaves crawling to `crawls`, and searching to `search`.
Read `settings.py` and `urls.py` first. Every command starts in `cli/entry.py`.
"""

# Importing it makes the import paths of version 1 work.
import crawls  # noqa: F401

__version__ = "1.0.0"
