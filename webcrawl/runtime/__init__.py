"""The processes of a running product: their supervisor, the web server, and the broker that needs no server.

It leaves the work that they do to the views and to the Celery tasks of `crawls` and `search`.
Read `supervisor.py` first, and then `roles.py`, where each process starts.
"""
