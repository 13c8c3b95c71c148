"""The REST API: its endpoints, and the shapes of what they take and give.

It leaves checking and permissions to the forms and querysets that the pages use, so the same rules hold in both.
Read `routes.py` first.
"""
