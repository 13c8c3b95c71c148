"""Django looks here for commands. They are in `commands/`; read `commands/crawl.py` first.

It leaves what several commands share to `webcrawl.cli`.
"""
