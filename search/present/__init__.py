"""Showing a page that was found: its snippet, its marked words and its saved copy.

Which pages are shown, and in what order, is settled before. Read `snippets.py` first, then `highlight.py`.
"""
