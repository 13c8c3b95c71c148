"""The project: settings, the URL map, the Celery app, sign-in, and the commands that join both apps."""

# Importing it makes the import paths of version 1 work.
import crawls  # noqa: F401

__version__ = "1.0.0"
