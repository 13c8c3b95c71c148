"""Mending a query: typos in English, and homophones and pinyin in Chinese. Read `corrections.py` first.

Every word that is offered comes from a page that the visitor may see.
"""
