"""The project: settings, the URL map, the Celery app, sign-in, and the commands that join both apps."""

__version__ = "1.0.0"
