"""What a child process does with a channel's address. Only here is Apprise loaded, and nothing here knows of Django.

Its services read files, run programs and connect wherever an address says. So a child that works for anyone but a
superuser is confined first, which cannot be undone.
"""
