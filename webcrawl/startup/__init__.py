"""What a process does before its work: it tunes its memory, and brings the database up to date.

It leaves running the processes to `webcrawl.runtime`. The settings load it, so it imports nothing else of the project.
Read `migrating.py` first.
"""
